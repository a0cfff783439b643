"""Builds a run's settings from presets, a config file and overrides. Later layers win."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple, get_args

import yaml
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from ...errors import InputError
from ...training.settings.loop import TrainingSettings
from .cluster import ClusterSettings
from .presets import PRESETS
from .settings import RunSettings

MAX_CONFIG_BYTES = 64 * 1024
# The settings that name files, by section.
_PATHS = {
    "data": {"sources", "tests", "corpus", "expectations"},
    "reader": {"examples"},
    "promotion": {"cases"},
    "cluster": {"token_file", "ca_file"},
}


class Layer(NamedTuple):
    origin: str
    values: Mapping[str, Any]


def preset_layer(name: str) -> Layer:
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. The presets are {', '.join(PRESETS)}.")
    return Layer(f"preset {name}", PRESETS[name])


def override_layer(key: str, value: object) -> Layer:
    """`key` is dotted, such as summarizer.epochs."""
    *sections, name = key.split(".")
    values: dict[str, Any] = {name: value}
    for section in reversed(sections):
        values = {section: values}
    return Layer(f"--set {key}", values)


def config_layer(path: Path) -> Layer:
    """Relative paths are taken from the file's own folder."""
    if path.suffix not in (".yaml", ".yml"):
        raise InputError(
            f"{path}: a config is a .yaml file. To train on reports, use --source NAME=PATH."
        )
    try:
        with path.open("rb") as file:
            text = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(text) > MAX_CONFIG_BYTES:
        raise InputError(f"{path}: a config may have at most {MAX_CONFIG_BYTES} bytes.")
    values = parse_yaml(text, str(path)) or {}
    if not isinstance(values, dict):
        raise InputError(f"{path}: a config is a mapping of sections, such as `data:`.")
    for name, keys in _PATHS.items():
        if isinstance(section := values.get(name), dict):
            for key in section.keys() & keys:
                section[key] = _relative_to(path.parent, section[key])
    return Layer(str(path), values)


def parse_yaml(text: str | bytes, origin: str) -> Any:
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            raise InputError(f"{origin}: YAML aliases are not supported.")
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # PyYAML's own message quotes the text.
        mark = getattr(error, "problem_mark", None)
        position = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise InputError(f"{origin}{position}: this is not valid YAML.") from None


class Config(RunSettings):
    """All that a config file may hold. It need not name any reports."""

    cluster: ClusterSettings = Field(
        ClusterSettings(),
        description="Running on Kubeflow. Only `radsum cluster` reads this section.",
    )

    def for_run(self) -> RunSettings:
        if not self.data.sources:
            raise InputError(
                "There are no reports to train on. Give --source NAME=PATH, a config with "
                "data.sources, or --sample."
            )
        return RunSettings(**{name: getattr(self, name) for name in RunSettings.model_fields})


def build_settings(layers: Sequence[Layer]) -> RunSettings:
    return build_config(layers).for_run()


def build_config(layers: Sequence[Layer]) -> Config:
    values: dict[str, Any] = reduce(_merged, (layer.values for layer in layers), {"data": {}})
    try:
        return _with_one_base_model(Config.model_validate(values))
    except ValidationError as error:
        problems = (_explain(problem, layers) for problem in error.errors())
        raise InputError("\n".join(problems)) from None


def _with_one_base_model(config: Config) -> Config:
    """The summarizer goes on from pretraining, so either section may name the model for both."""
    pretrain, summarizer = config.pretrain, config.summarizer
    if pretrain.enabled is False:
        return config
    named = {
        each.base_model for each in (pretrain, summarizer) if "base_model" in each.model_fields_set
    }
    if len(named) > 1:
        return config  # The summarizer's is trained, and the pretraining step says why not its own.
    name = named.pop() if named else summarizer.base_model

    def follow(own: TrainingSettings, other: TrainingSettings) -> TrainingSettings:
        revision = own.revision or other.revision
        return own.model_copy(update={"base_model": name, "revision": revision})

    return config.model_copy(
        update={
            "pretrain": follow(pretrain, summarizer),
            "summarizer": follow(summarizer, pretrain),
        }
    )


def _relative_to(folder: Path, paths: object) -> object:
    if isinstance(paths, dict):
        return {name: _relative_to(folder, path) for name, path in paths.items()}
    if isinstance(paths, list):
        return [_relative_to(folder, path) for path in paths]
    if isinstance(paths, str) and paths != "-" and "://" not in paths:
        return str(folder / Path(paths).expanduser())
    return paths


def _merged(under: Any, over: Any) -> Any:
    if isinstance(under, Mapping) and isinstance(over, Mapping):
        return {**under, **{key: _merged(under.get(key), value) for key, value in over.items()}}
    return over


def _explain(problem: ErrorDetails, layers: Sequence[Layer]) -> str:
    location = problem["loc"]
    key = ".".join(map(str, location))
    origins = [layer.origin for layer in layers if _sets(layer.values, location)]
    origin = f"{origins[-1]}: " if origins else ""
    if problem["type"] != "extra_forbidden":
        return f"{origin}{key}: {problem['msg'].removeprefix('Value error, ')}"
    known = list(_keys(Config))
    section = ""
    for part in location[:-1]:  # Without the keys of mappings and lists, which are no settings.
        section += f"{part}." if f"{section}{part}" in known else ""
    siblings = [name for name in known if name.rpartition(".")[0] == section[:-1]]
    elsewhere = [name for name in known if name.endswith(f".{location[-1]}")]
    names = [name.removeprefix(section) for name in siblings]
    typed = str(location[-1])
    close = [key.removesuffix(typed) + name for name in difflib.get_close_matches(typed, names, 1)]
    if guesses := close or elsewhere:
        return f"{origin}there is no setting {key}. Did you mean {' or '.join(guesses)}?"
    return f"{origin}there is no setting {key}. In its place there are: {', '.join(names)}."


def _sets(values: object, location: Sequence[int | str]) -> bool:
    if not location or not isinstance(values, Mapping):
        return True
    return location[0] in values and _sets(values[location[0]], location[1:])


def _keys(model: type[BaseModel]) -> Iterator[str]:
    for name, field in model.model_fields.items():
        yield name
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                yield from (f"{name}.{key}" for key in _keys(kind))
