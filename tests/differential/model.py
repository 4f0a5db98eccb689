"""A model as data, as text and on disk."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

# A mapping in a file, or a whole model: each file's path and data.
Data = dict[str, Any]
# Each file's path and text.
Files = dict[str, str]


class Raw(str):
    """A scalar written without quotes, so that each side has to work out its type."""


class Dumper(yaml.CSafeDumper):
    def represent_raw(self, text: Raw) -> yaml.ScalarNode:
        return self.represent_scalar(self.resolve(yaml.ScalarNode, text, (True, False)), str(text))


Dumper.add_representer(Raw, Dumper.represent_raw)


def files_of(model: Data) -> Files:
    return {
        path: yaml.dump(data, Dumper=Dumper, sort_keys=False, allow_unicode=True)
        for path, data in model.items()
    }


def write(files: Files, folder: Path) -> None:
    for name in ("nodes", "classes"):
        (folder / name).mkdir()
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


@contextlib.contextmanager
def on_disk(files: Files) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        write(files, Path(name))
        yield Path(name)
