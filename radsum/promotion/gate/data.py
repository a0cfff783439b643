"""What the gate reads: test reports, what a model trained on, and its kept impressions."""

import json
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain

from ...data.dataset import Dataset, Split, load_split
from ...evaluation.assess import Benchmark
from ...evaluation.decoding import decode
from ...evaluation.overlap import trained_rows
from ...inference.bundle import load_bundle
from ...registry.models import fetch, trained_on
from ...registry.refs import Candidate, ModelRef
from ...registry.reuse import OUTPUTS
from ...registry.store import Store
from ...report import Report
from ...storage.workspace import Workspace


def load_tests(workspace: Workspace, dataset: Dataset) -> Benchmark:
    """Every source's test reports, in the dataset's order."""
    tests = {name: list(load_split(workspace, each.test)) for name, each in dataset.sources.items()}
    return Benchmark(
        reports=list(chain.from_iterable(tests.values())),
        sources=[name for name, reports in tests.items() for _ in reports],
    )


def load_training(workspace: Workspace, dataset: Dataset) -> dict[str, list[Report]]:
    return {name: list(load_split(workspace, each.train)) for name, each in dataset.sources.items()}


def recent_flags(workspace: Workspace, dataset: Dataset, tests: Benchmark) -> list[bool]:
    recent = {
        (name, report)
        for name, splits in dataset.sources.items()
        if splits.recent
        for report in load_split(workspace, splits.recent)
    }
    return [row in recent for row in zip(tests.sources, tests.reports, strict=True)]


def rows_trained_on(store: Store, model: ModelRef, reports: Sequence[Report]) -> set[int]:
    splits = dict.fromkeys(trained_on(store, model))
    training = chain.from_iterable(load_split(store.workspace, split) for split in splits)
    return trained_rows(reports, training)


def keep_test_impressions(
    workspace: Workspace, model: Candidate, dataset: Dataset, impressions: Sequence[str]
) -> None:
    """Spare the gate from decoding again. `impressions` are in the order of `load_tests`."""
    start = 0
    for splits in dataset.sources.values():
        end = start + splits.test.count
        _keep(workspace, _key(model, splits.test.digest), impressions[start:end])
        start = end


def impressions_on_tests(store: Store, model: ModelRef, dataset: Dataset) -> list[str]:
    """The model's impressions in the order of `load_tests`. Only what is not kept is decoded."""
    bundle = cache(lambda: load_bundle(fetch(store, model)))

    def write(source: str, split: Split) -> list[str]:
        reports = list(load_split(store.workspace, split))
        drafts = decode(bundle(), reports, f"Version {model.version} on {source}")
        return [draft.impression for draft in drafts]

    return [
        impression
        for source, splits in dataset.sources.items()
        for impression in kept_or_written(
            store.workspace, model, splits.test.digest, partial(write, source, splits.test)
        )
    ]


def kept_or_written(
    workspace: Workspace, model: ModelRef, inputs: str, write: Callable[[], list[str]]
) -> list[str]:
    """A model's impressions for the inputs that have this digest."""
    key = _key(model, inputs)
    if workspace.exists(key):
        return list(json.loads(workspace.read(key)))
    impressions = write()
    _keep(workspace, key, impressions)
    return impressions


def _keep(workspace: Workspace, key: str, impressions: Sequence[str]) -> None:
    workspace.write(key, json.dumps(impressions).encode())


def _key(model: ModelRef | Candidate, inputs: str) -> str:
    return f"{OUTPUTS}{model.digest}/v1-{inputs}.json"
