"""A training's whole state as one workspace object, the same for any number of processes.

Every rank must call these functions, but only rank zero holds the tensors.
"""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import Field
from safetensors import safe_open
from safetensors.torch import save_file

from ..schema import Frozen
from ..storage.workspace import open_workspace
from .batching.plan import BatchPlan
from .engines import MOMENTS, Engine, Weights


class TrainState(Frozen):
    """How far a training has come. It keeps its plan, so other hardware resumes the same one."""

    format: Literal[2] = 2
    plan: BatchPlan
    step: int = 0
    before: dict[str, float] = Field(default_factory=dict)
    best_score: float | None = None
    averaged: int = 0


@dataclass
class Checkpoint:
    state: TrainState
    kept: Weights = field(default_factory=dict)


def save_checkpoint(key: str, engine: Engine, checkpoint: Checkpoint, scratch: Path) -> None:
    groups = {"weights": engine.read(), "kept": checkpoint.kept}
    groups |= {moment: engine.read(moment) for moment in MOMENTS}
    if engine.rank == 0:
        tensors = {
            f"{group}/{name}": value
            for group, values in groups.items()
            for name, value in values.items()
        }
        with tempfile.NamedTemporaryFile(dir=scratch) as file:
            save_file(tensors, file.name, {"state": checkpoint.state.model_dump_json()})
            open_workspace().upload(Path(file.name), key)


def load_checkpoint(key: str, engine: Engine, scratch: Path) -> Checkpoint | None:
    """The saved checkpoint, if there is one, with the engine set to it."""
    groups: dict[str, Weights] = {group: {} for group in ("weights", "kept", *MOMENTS)}
    stored = None
    if engine.rank == 0 and (workspace := open_workspace()).exists(key):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            workspace.download(key, Path(folder, "state"))
            with safe_open(Path(folder, "state"), "pt") as saved:
                stored = TrainState.model_validate_json(saved.metadata()["state"])
                for path in saved.keys():  # noqa: SIM118 - not a mapping
                    group, name = path.split("/")
                    groups[group][name] = saved.get_tensor(path).clone()
    state = engine.broadcast(stored)
    if state is None:
        return None
    engine.write(groups["weights"])
    engine.write_optimizer(groups, state.step)
    return Checkpoint(state, groups["kept"])
