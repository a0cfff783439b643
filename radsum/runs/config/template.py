"""A config file that shows every setting with its default, made from the settings classes."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, Literal, TypeGuard, Union, get_args, get_origin

import yaml
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ...training.settings.deferred import DeferredDefaults
from .layers import Config

_HEADER = """\
# A config for `radsum run` and `radsum cluster`. Name your reports under data.sources.
#
# Every other setting is shown with its default, commented out. To change one, remove the "# " at
# the start of its line and of the sections above it. Leave the rest commented out, so that they
# follow the preset, the base model and later releases. Paths are relative to this file.
"""
_SOURCES = "data.sources"


@dataclass(frozen=True)
class Setting:
    key: str  # Dotted.
    description: str
    annotation: Any
    default: Any
    is_section: bool
    in_unset_section: bool

    @property
    def depth(self) -> int:
        return self.key.count(".")


def every_setting(
    model: type[BaseModel] = Config, defaults: BaseModel | None = None, prefix: str = ""
) -> Iterator[Setting]:
    """Each section is followed by its own settings. Only an unset section has no `defaults`."""
    if not prefix:
        defaults = model.model_validate({"data": {}})
    for name, field in model.model_fields.items():
        if field.exclude:
            continue
        if defaults:
            default = getattr(defaults, name)
        else:
            default = None if field.is_required() else field.get_default(call_default_factory=True)
        section = next(filter(_is_model, _alternatives(field.annotation)), None)
        description = _description(model, name)
        if isinstance(defaults, DeferredDefaults) and name in defaults.deferred():
            default = None
            description = description and f"{description} With null, it suits the base model."
        key = prefix + name
        yield Setting(key, description, field.annotation, default, bool(section), not defaults)
        if section:
            yield from every_setting(section, default, f"{key}.")


def config_template(sources: Mapping[str, str]) -> str:
    lines = [_HEADER.rstrip()]
    for setting in every_setting():
        value = dict(sources) if setting.key == _SOURCES else setting.default
        entry = f"{setting.key.rpartition('.')[2]}:"
        if not setting.is_section:
            entry += f" {_flow(value)}"
        if setting.in_unset_section:  # Commented twice: the section stays unset by default.
            entry = f"# {entry}"
        is_live = f"{_SOURCES}.".startswith(f"{setting.key}.")
        line = f"{'' if is_live else '# '}{'  ' * setting.depth}{entry}  # {_comment(setting)}"
        lines += [line] if setting.depth else ["", line]
    return "\n".join(lines) + "\n"


def _description(model: type[BaseModel], name: str) -> str:
    """A subclass that only changes a default keeps its parent's description."""
    fields = (base.model_fields.get(name) for base in model.__mro__ if _is_model(base))
    return next((field.description for field in fields if field and field.description), "")


def _comment(setting: Setting) -> str:
    sentences = [setting.description]
    kinds = _alternatives(setting.annotation)
    if choices := [
        each for kind in kinds if get_origin(kind) is Literal for each in get_args(kind)
    ]:
        choices += [True, False] if bool in kinds else []
        sentences.append(f"Choices: {', '.join(map(_flow, choices))}.")
    for item in filter(_is_model, (each for kind in kinds for each in get_args(kind))):
        sentences.append(f"Each has the keys {', '.join(item.model_fields)}.")
    return " ".join(" ".join(sentences).split())


def _alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for each in get_args(annotation) for kind in _alternatives(each)]
    return [annotation]


def _is_model(kind: Any) -> TypeGuard[type[BaseModel]]:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _flow(value: object) -> str:
    """On one line. PyYAML ends a document that is a bare scalar with dots, so it gets a list."""
    listed = [to_jsonable_python(value)]
    text = yaml.safe_dump(listed, default_flow_style=True, width=sys.maxsize, sort_keys=False)
    return text.strip()[1:-1]
