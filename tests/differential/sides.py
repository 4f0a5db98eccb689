"""The two programs that are compared."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from model import Data
from worker import keeping_twins

BINARY_SECONDS = 60


class Reference:
    """Real reclass, in one process that serves every model and ends when this one does."""

    def __init__(self, python: str, script: str) -> None:
        command = [python, "-B", str(Path(__file__).with_name("worker.py")), script]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )
        self.version, self.python = json.loads(self.read_line())

    def read_line(self) -> str:
        line = self.process.stdout.readline()
        if not line:
            raise SystemExit("the reference has stopped")
        return line

    def render(self, folder: Path) -> Data:
        """Each node's fields, or its `error` and `message`. The node `*` is the whole model."""
        print(folder, file=self.process.stdin)
        return json.loads(self.read_line())


@dataclass(frozen=True)
class Binary:
    """reclass-explorer, with the flags that choose an engine."""

    path: str
    flags: list[str]

    def render(self, folder: Path) -> tuple[Data, Data]:
        """The nodes that render, and the diagnostics of those that fail."""
        command = [self.path, *self.flags, "-b", str(folder), "inventory", "-o", "json"]
        done = subprocess.run(command, capture_output=True, timeout=BINARY_SECONDS, check=False)
        if done.returncode not in (0, 1) or not done.stdout:
            raise ValueError(f"exit {done.returncode}: {done.stderr.decode(errors='replace')}")
        output = json.loads(done.stdout, object_pairs_hook=keeping_twins)
        return output["nodes"], output["errors"]
