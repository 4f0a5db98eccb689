"""Compares what the two sides make of a model, and shrinks a model on which they differ."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from engines import codes_for
from model import Data, files_of, on_disk
from sides import Binary, Reference

ABSENT = object()


@dataclass(frozen=True)
class Verdict:
    """How one node came out. A shrunk model must keep the outcome."""

    outcome: str
    difference: str | None = None


def first_difference(want: object, got: object, path: str) -> str | None:
    if isinstance(want, list) and isinstance(got, list):
        want, got = dict(enumerate(want)), dict(enumerate(got))
    if isinstance(want, dict) and isinstance(got, dict):
        for key in sorted(want.keys() | got.keys()):
            found = first_difference(want.get(key, ABSENT), got.get(key, ABSENT), f"{path}/{key}")
            if found:
                return found
        return None
    # Compared as text, since 1 == 1.0 == True in Python.
    want, got = ("absent" if value is ABSENT else json.dumps(value) for value in (want, got))
    return None if want == got else f"{path}: reference {want}, binary {got}"


def holds_an_address(result: Data) -> bool:
    """reclass can print an object's place in memory into a value, and no one can match that."""
    return "object at 0x" in json.dumps(result)


def differs_by_an_address(want: object, got: object) -> bool:
    """Python 2 orders a mapping with null as a key by null's place in memory. We warn of that."""
    if isinstance(want, list) and isinstance(got, list):
        want, got = dict(enumerate(want)), dict(enumerate(got))
    if isinstance(want, dict) and isinstance(got, dict):
        return want.keys() == got.keys() and all(
            differs_by_an_address(want[key], got[key]) for key in want
        )
    if isinstance(want, str) and isinstance(got, str) and "None: " in want:
        return sorted(want) == sorted(got)
    return first_difference(want, got, "") is None


def judge_failure(want: Data, errors: list[Data] | None) -> Verdict:
    """reclass stops at its first error and we report all, so its kind must be among ours."""
    failure = want["error"]
    if errors is None:
        return Verdict(f"only the reference fails, with {failure}", want["message"])
    codes = sorted({error["code"] for error in errors if error["severity"] == "error"})
    # reclass-rs has one exception for all its failures.
    if failure == "ValueError" or set(codes) & set(codes_for(failure)):
        return Verdict(f"both fail with {failure}")
    return Verdict(
        f"another kind of failure than {failure}", f"{', '.join(codes)} for {want['message']}"
    )


def judge(want: Data | None, got: Data | None, errors: list[Data] | None, python: int) -> Verdict:
    if want is None or (got is None) == (errors is None):
        return Verdict("listed differently", "each side must list the node exactly once")
    if any(error["code"] == "not-followed" for error in errors or []):
        return Verdict("refused")
    if "error" in want:
        return judge_failure(want, errors)
    if holds_an_address(want):
        return Verdict("skipped")
    if got is None:
        return Verdict("only the binary fails", json.dumps(errors))
    got = {field: got.get(field, ABSENT) for field in want}
    difference = first_difference(want, got, "")
    if difference and python == 2 and differs_by_an_address(want, got):
        return Verdict("rendered, but for the order of keys beside null")
    return Verdict("another value", difference) if difference else Verdict("rendered")


def compare(binary: Binary, reference: Reference, model: Data) -> dict[str, Verdict]:
    with on_disk(files_of(model)) as folder:
        try:
            nodes, errors = binary.render(folder)
        except (ValueError, KeyError, subprocess.TimeoutExpired) as error:
            return {"*": Verdict("the binary gives no usable output", repr(error))}
        wanted = reference.render(folder)
    if "*" in wanted:
        wanted = dict.fromkeys([*nodes, *errors] or ["*"], wanted["*"])
    return {
        node: judge(wanted.get(node), nodes.get(node), errors.get(node), reference.python)
        for node in sorted({*wanted, *nodes, *errors})
    }


def prune(data: Any, still_differs: Callable[[Any], bool]) -> Any:
    """Deletes what can go from `data`, outer parts first; `still_differs` tests a replacement."""
    if not isinstance(data, dict | list):
        return data

    def keys() -> list[Any]:
        return list(data if isinstance(data, dict) else range(len(data)))

    def with_part(key: Any, part: Any) -> Any:
        whole = data.copy()
        whole[key] = part
        return whole

    # Backwards, so that a deletion moves no index that is still to come.
    for key in reversed(keys()):
        smaller = data.copy()
        del smaller[key]
        if still_differs(smaller):
            data = smaller
    for key in keys():
        part = prune(data[key], lambda part, key=key: still_differs(with_part(key, part)))
        data = with_part(key, part)
    return data


def shrink(binary: Binary, reference: Reference, model: Data, node: str, outcome: str) -> Data:
    def still_differs(candidate: Data) -> bool:
        verdict = compare(binary, reference, candidate).get(node)
        return verdict is not None and verdict.outcome == outcome

    # One deletion can free another, so repeat until nothing more goes.
    while (smaller := prune(model, still_differs)) != model:
        model = smaller
    return model
