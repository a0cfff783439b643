"""A training's whole state as one workspace object, the same for any number of processes."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import Field
from safetensors import safe_open
from safetensors.torch import save_file

from ..schema import Frozen
from ..storage.workspace import open_workspace
from .engines import MOMENTS, Engine, Weights


class Place(Frozen):
    """How far a training has come."""

    format: Literal[1] = 1
    step: int = 0
    before: dict[str, float] = Field(default_factory=dict)
    best_score: float | None = None
    averaged: int = 0


@dataclass
class State:
    place: Place = field(default_factory=Place)
    kept: Weights = field(default_factory=dict)


def save_checkpoint(key: str, engine: Engine, state: State, scratch: Path) -> None:
    groups = {"weights": engine.read(), "kept": state.kept}
    groups |= {moment: engine.read(moment) for moment in MOMENTS}
    if engine.rank == 0:
        tensors = {
            f"{group}/{name}": value
            for group, values in groups.items()
            for name, value in values.items()
        }
        with tempfile.NamedTemporaryFile(dir=scratch) as file:
            save_file(tensors, file.name, {"place": state.place.model_dump_json()})
            open_workspace().upload(Path(file.name), key)


def load_checkpoint(key: str, engine: Engine, scratch: Path) -> State:
    """The saved state, with the engine set to it; a new state if there is none."""
    workspace = open_workspace()
    if not workspace.exists(key):
        return State()
    groups: dict[str, Weights] = {"kept": {}}
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        workspace.download(key, Path(folder, "state"))
        with safe_open(Path(folder, "state"), "pt") as saved:
            place = Place.model_validate_json(saved.metadata()["place"])
            for path in saved.keys():  # noqa: SIM118 - not a mapping
                group, name = path.split("/")
                groups.setdefault(group, {})[name] = saved.get_tensor(path).clone()
    engine.write(groups["weights"])
    engine.write_optimizer(groups, place.step)
    return State(place, groups["kept"])
