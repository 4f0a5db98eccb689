"""Reads and writes the files of `tests/recorded`. The testing page describes their form."""

import json
import re
from pathlib import Path

from compare import holds_an_address
from engines import codes_for
from model import Data, Files, on_disk
from sides import Reference
from worker import TWINS


class UnrecordableError(Exception):
    """A result that a replay could not be held to."""


def read_models(path: Path) -> dict[str, Files]:
    """The models of a recording by their titles, without the results."""
    models: dict[str, Files] = {}
    for section in path.read_text(encoding="utf-8").split("\n=== ")[1:]:
        text = re.sub(r"(?m)^>>> .*\n?", "", section).rstrip("\n")
        title, *files = text.split("\n--- ")
        if title in models:
            raise SystemExit(f"{path}: two models have the title {title}")
        models[title] = dict((file + "\n").split("\n", 1) for file in files)
    return models


def result_line(node: str, result: Data) -> str:
    if "error" in result:
        codes = codes_for(result["error"])
        if not codes:
            raise UnrecordableError(f"engines.py has no code for {result['error']}")
        return f">>> {node} fails with {result['error']}: {' or '.join(codes)}\n"
    if holds_an_address(result):
        raise UnrecordableError("a value holds a memory address")
    if TWINS in json.dumps(result):
        raise UnrecordableError("JSON spells two keys of one mapping alike")
    try:
        return f">>> {node} {json.dumps(result, ensure_ascii=False, allow_nan=False)}\n"
    except ValueError as error:
        raise UnrecordableError("JSON has no infinity and no NaN") from error


def record(reference: Reference, title: str, files: Files) -> str:
    """One model's section: its files, and what reclass makes of each node."""
    with on_disk(files) as folder:
        results = reference.render(folder)
    if not results:
        raise UnrecordableError("the model has no node")
    lines = [f"\n=== {title}\n"]
    lines += [f"--- {path}\n{text}" for path, text in files.items()]
    lines += [result_line(node, results[node]) for node in sorted(results)]
    return "".join(lines)


def header(reference: Reference, flags: list[str]) -> str:
    return (
        f"Recorded from reclass {reference.version} under Python {reference.python}.\n"
        f"{' '.join(['flags:', *flags])}\n"
    )
