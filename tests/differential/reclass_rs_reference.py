"""Stands in for the conformance suite's `bin/reference`, with reclass-rs as Kapitan calls it."""

import multiprocessing
import os
import types
from importlib.metadata import version
from pathlib import Path
from typing import Any

import reclass_rs
import yaml

VERSION = version("reclass-rs")
FIELDS = ("applications", "classes", "environment", "exports", "parameters")


class Engine:
    """Has the parts of reclass's `Core` that the worker uses."""

    def __init__(self, model: str, config: dict[str, Any]) -> None:
        self.inner = reclass_rs.Reclass.from_config(reclass_rs.Config.from_dict(model, config))
        self._storage = types.SimpleNamespace(enumerate_nodes=lambda: list(self.inner.nodes))

    def nodeinfo(self, node: str) -> dict[str, Any]:
        """In a process of its own, as a loop of classes overflows the stack."""
        receiver, sender = multiprocessing.Pipe(duplex=False)
        if os.fork() == 0:
            try:
                sender.send(self.inner.nodeinfo(node).as_dict())
            except BaseException as error:  # A panic is no `Exception`.
                sender.send(str(error))
            os._exit(0)
        sender.close()
        try:
            answer = receiver.recv()
        except EOFError:
            answer = "it crashed"
        os.wait()
        if isinstance(answer, str):
            raise ValueError(answer)
        return answer


def settings_of(model: str) -> dict[str, Any]:
    path = Path(model, "reclass-config.yml")
    return (yaml.safe_load(path.read_text()) if path.exists() else None) or {}


def engine_of(model: str, config: dict[str, Any]) -> Engine:
    return Engine(model, config)


def storage_of(model: str, config: dict[str, Any]) -> types.SimpleNamespace:
    return Engine(model, config)._storage
