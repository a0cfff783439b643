"""What differs between two versions: their data, settings, parts and software."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ...data.dataset import SourceSplits
from ...data.settings import DataSettings
from ...registry.history import run_settings
from ...registry.models import ancestors, dataset_of, record_of
from ...registry.refs import ModelRef
from ...registry.store import Store
from ...registry.tracking.run import flatten
from ...runs.config.settings import RunSettings
from ...storage.workspace import MissingError


class Change(NamedTuple):
    """None stands for something that the version doesn't have."""

    name: str
    before: str | None
    after: str | None


class SourceChange(NamedTuple):
    name: str
    before: SourceSplits | None
    after: SourceSplits | None


@dataclass(frozen=True)
class Changes:
    sources: list[SourceChange]  # All of them, changed or not.
    settings: list[Change] | None  # None if MLflow has lost either run.
    new_defaults: int  # Settings that only one version has, and that are at their defaults.
    parts: list[Change]
    software: list[Change]


def changes_between(store: Store, old: ModelRef, new: ModelRef) -> Changes:
    before, after = (dataset_of(store, ref).sources for ref in (old, new))
    try:
        settings = _differing(_settings(store, old), _settings(store, new))
    except MissingError:
        settings = None
    defaults = flatten(RunSettings(data=DataSettings()).model_dump(mode="json"))
    new_defaults = [
        each
        for each in settings or ()
        if each.name in defaults and {each.before, each.after} == {None, defaults[each.name]}
    ]
    return Changes(
        sources=[SourceChange(name, before.get(name), after.get(name)) for name in after | before],
        settings=settings and [each for each in settings if each not in new_defaults],
        new_defaults=len(new_defaults),
        parts=_differing(_parts(store, old), _parts(store, new)),
        software=_differing(_software(store, old), _software(store, new)),
    )


def _differing(before: Mapping[str, str], after: Mapping[str, str]) -> list[Change]:
    both = (Change(name, before.get(name), after.get(name)) for name in sorted({*before, *after}))
    return [each for each in both if each.before != each.after]


def _settings(store: Store, ref: ModelRef) -> dict[str, str]:
    values = json.loads(run_settings(store, ref))
    values.pop("format", None)
    return flatten(values)


def _parts(store: Store, ref: ModelRef) -> dict[str, str]:
    """If two ancestors have the same name, the one closer to the ensemble is used."""
    return {part.name: f"no. {part.version}" for part in reversed(ancestors(store, ref))}


def _software(store: Store, ref: ModelRef) -> dict[str, str]:
    origin = record_of(store, ref).origin
    built = {"commit": origin.commit and origin.commit[:12], "image": origin.image}
    return origin.libraries | {name: value for name, value in built.items() if value}
