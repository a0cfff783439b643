"""A step's identity, what a finished step left behind, and what is in use."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from ...schema import Frozen
from ...storage.digests import json_digest
from ...storage.workspace import MissingError, Workspace
from ..records import parse

STEPS = "steps/"
USED = "used/"
RUNNING = "running/"
OUTPUTS = "outputs/"  # A cache, with patient text: outputs/<model digest>/v1-<input digest>.json


class Finished(Frozen):
    format: Literal[1] = 1
    run_id: str
    result: Any


def identity(
    name: str, settings: Mapping[str, object], inputs: Mapping[str, str], code: str
) -> str:
    return json_digest([name, to_jsonable_python(dict(settings)), dict(inputs), code])


def mark_used(workspace: Workspace, digest: str) -> None:
    """Keep a step's or a model's things from `radsum gc`. Whatever is still there after, stays."""
    workspace.write(USED + digest, b"")
    workspace.wait_for_gc()


def find_finished(workspace: Workspace, identity: str) -> Finished | None:
    try:
        return parse(Finished, workspace.read(STEPS + identity), f"The record of step {identity}")
    except MissingError:
        return None


def save_finished(workspace: Workspace, identity: str, finished: Finished) -> None:
    workspace.write(STEPS + identity, finished.model_dump_json().encode())
