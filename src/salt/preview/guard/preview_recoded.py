"""Notes each text that a template turns into another, so that a secret stays known."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

# The pairs of source and result, in order and without repeats.
recoded: dict[tuple[str, str], None] = {}


def note(source: object, result: object) -> None:
    if isinstance(source, (str, bytes)) and isinstance(result, (str, bytes)):
        before, after = _text(source), _text(result)
        if before not in after:
            recoded[before, after] = None


def noting(jinja_filter: Callable[..., Any]) -> Callable[..., Any]:
    # Such a filter gets Jinja's context before the value.
    position = 1 if getattr(jinja_filter, "jinja_pass_arg", None) else 0

    @functools.wraps(jinja_filter)
    def noted(*args: Any, **kwargs: Any) -> Any:
        result = jinja_filter(*args, **kwargs)
        note(args[position] if position < len(args) else None, result)
        return result

    return noted


def _text(value: str | bytes) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
