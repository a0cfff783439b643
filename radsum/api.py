"""The Python API. The commands `run` and `summarize` are thin layers over it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from .data.settings import ReadSettings
from .drafting import RECORD_DAYS, Draft, Model, Refusal, Reports, StrPath, read_input
from .errors import InputError, RadsumError
from .failure import require_training_libraries
from .registry.refs import CHAMPION
from .report import Report

if TYPE_CHECKING:
    from .registry.history import Version
    from .runs.config.settings import RunSettings
    from .runs.result import RunResult

__all__ = ["InputError", "Model", "RadsumError", "Report", "load", "run", "summarize", "versions"]


def run(
    config: StrPath | None = None,
    *,
    sources: Mapping[str, StrPath] | None = None,
    tests: Mapping[str, StrPath] | None = None,
    corpus: Sequence[StrPath] = (),
    preset: str | None = None,
    settings: Mapping[str, object] | None = None,
    sample: bool = False,
) -> "RunResult":
    """Run the whole DAG on this machine. A candidate that loses at the gate is a result.

    `settings` has dotted keys, such as {"summarizer.epochs": 3}, and wins over the other
    arguments, which win over the config, which wins over the preset.
    """
    from .pipelines.local import run_locally

    with checked_settings(config, sources, tests, corpus, preset, settings, sample) as chosen:
        return run_locally(chosen)


@contextmanager
def checked_settings(
    config: StrPath | None,
    sources: Mapping[str, StrPath] | None,
    tests: Mapping[str, StrPath] | None,
    corpus: Sequence[StrPath],
    preset: str | None,
    settings: Mapping[str, object] | None,
    sample: bool,
) -> Iterator["RunSettings"]:
    """A run's settings, once its paths and base models are known to be there."""
    require_training_libraries()
    from .data.locations import STDIN
    from .data.preflight import input_paths, with_stdin_saved
    from .data.sample.reports import sample_sources
    from .registry.artifacts import scratch_folder
    from .runs.config.layers import (
        Layer,
        build_settings,
        config_layer,
        override_layer,
        preset_layer,
    )
    from .runs.config.preflight import check_run
    from .runs.config.presets import SAMPLE_PRESET

    layers = []
    if sample:
        layers += [preset_layer(SAMPLE_PRESET), override_layer("data.sources", sample_sources())]
    if preset is not None:
        layers.append(preset_layer(preset))
    if config is not None:
        layers.append(config_layer(Path(config)))
    for option, key, named in (("--source", "sources", sources), ("--test", "tests", tests)):
        if named:
            paths = {name: os.fspath(path) for name, path in named.items()}
            layers.append(Layer(option, {"data": {key: paths}}))
    if corpus:
        documents = [corpus] if isinstance(corpus, str | os.PathLike) else corpus
        layers.append(
            Layer("--corpus", {"data": {"corpus": [os.fspath(each) for each in documents]}})
        )
    layers += [override_layer(key, value) for key, value in (settings or {}).items()]

    chosen = build_settings(layers)
    with ExitStack() as cleanup:
        if STDIN in input_paths(chosen.data):
            data = with_stdin_saved(chosen.data, cleanup.enter_context(scratch_folder()))
            chosen = chosen.model_copy(update={"data": data})
        check_run(chosen)
        yield chosen


def load(model: str | int = CHAMPION) -> Model:
    """Fetch and verify a version of the ensemble, by alias or number."""
    from .registry.models import resolve
    from .registry.store import Store

    store = Store.open()
    return Model.fetch(store, resolve(store, str(model)))


def summarize(
    reports: Reports,
    model: str | int = CHAMPION,
    *,
    read: ReadSettings | None = None,
    record: bool = False,
    record_days: int = RECORD_DAYS,
) -> Iterator[Draft | Refusal]:
    """Stream one row for each report, in order. `reports` is a path, or Reports or mappings.

    `record` keeps the drafts in the workspace, for `radsum feedback` and for later runs.
    """
    rows = read_input(reports, read)
    first = list(islice(rows, 1))  # A bad path is found before the model is loaded.
    return load(model).draft(chain(first, rows), record_days if record else None)


def versions() -> list["Version"]:
    """The ensemble's versions with their aliases, scores and verdicts, oldest first."""
    from .registry.history import list_versions
    from .registry.store import Store

    return list_versions(Store.open())
