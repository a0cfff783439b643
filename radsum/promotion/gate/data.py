"""What the gate reads: test reports, what a model trained on, and its kept outputs."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any, Literal

from ...data.dataset import Dataset, Split, decode_report, load_split, report_fields
from ...evaluation.assess import Benchmark
from ...evaluation.decoding import CrossDrafts, TracedDraft, decode
from ...evaluation.overlap import Overlap, overlap
from ...inference.bundle import load_bundle
from ...inference.clinical.observations import OBSERVATIONS
from ...registry.models import Model, fetch, trained_on
from ...registry.refs import Candidate, ModelRef
from ...registry.store import Store
from ...registry.tracking.reuse import OUTPUTS
from ...report import Report
from ...storage.digests import json_digest
from ...storage.workspace import Workspace

Field = Literal["impression", "beam", "summarizer", "predicted"]
_FIELDS: dict[Field, Callable[[TracedDraft], Any]] = {
    "impression": lambda draft: draft.impression,
    "beam": lambda draft: draft.stages["beam"],
    "summarizer": lambda draft: draft.summarizer,
    "predicted": lambda draft: [draft.predicted[name] for name in OBSERVATIONS],
}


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


def only(dataset: Dataset, source: str) -> Dataset:
    return dataset.model_copy(update={"sources": {source: dataset.sources[source]}})


def overlap_with_training(store: Store, model: ModelRef, reports: Sequence[Report]) -> Overlap:
    """With what the model or any of its ancestors trained on."""
    return overlap(reports, _distinct_reports(store.workspace, trained_on(store, model)))


def _distinct_reports(workspace: Workspace, splits: Sequence[Split]) -> Iterator[Report]:
    """A report is in many weeks' splits. Counted each time, its twin would pass for a template."""
    seen: set[int] = set()
    for split in splits:
        with workspace.open_blob(split.digest) as lines:
            for line in lines:
                if (mark := hash(line)) not in seen:
                    seen.add(mark)
                    yield decode_report(line)


def keep_test_drafts(
    workspace: Workspace, model: Candidate, dataset: Dataset, drafts: Sequence[TracedDraft]
) -> None:
    """Spare the gate from decoding again. `drafts` are in the order of `load_tests`."""
    rest = iter(drafts)
    for splits in dataset.sources.values():
        _keep_drafts(workspace, model, splits.test, list(islice(rest, splits.test.count)))


def impressions_on_tests(store: Store, model: ModelRef, dataset: Dataset) -> list[str]:
    return outputs_on_tests(store, model, dataset, "impression")


def outputs_on_tests(store: Store, model: ModelRef, dataset: Dataset, field: Field) -> list[Any]:
    """In the order of `load_tests`. Only what is not kept is decoded."""
    workspace, bundle = store.workspace, cache(lambda: load_bundle(fetch(store, model)))
    outputs = []
    for source, splits in dataset.sources.items():
        key = _key(model, splits.test.digest, field)
        if not workspace.exists(key):
            reports = list(load_split(workspace, splits.test))
            drafts = decode(bundle(), reports, f"Version {model.version} on {source}")
            _keep_drafts(workspace, model, splits.test, drafts)
        outputs += json.loads(workspace.read(key))
    return outputs


def keep_cross_beams(
    workspace: Workspace, model: Candidate, crossed: Mapping[str, CrossDrafts]
) -> None:
    """Spare `forced_beams` from decoding again."""
    for cross in crossed.values():
        for summarizer, drafts in cross.drafts.items():
            _add_beams(workspace, model, summarizer, cross.reports, drafts)


def forced_beams(
    store: Store, model: ModelRef, summarizer: str, reports: Sequence[Report]
) -> list[str]:
    """One summarizer's best beams, whatever the router would choose."""
    beams = _kept_beams(store.workspace, model, summarizer)
    if missing := [report for report in reports if _digest(report) not in beams]:
        bundle, label = load_bundle(fetch(store, model)), f"Summarizer {summarizer}"
        drafts = decode(bundle, missing, label, summarizer)
        beams = _add_beams(store.workspace, model, summarizer, missing, drafts)
    return [beams[_digest(report)] for report in reports]


def _kept_beams(workspace: Workspace, model: Model, summarizer: str) -> dict[str, str]:
    """By each report's digest."""
    key = _key(model, json_digest(summarizer), "beam")
    return dict(json.loads(workspace.read(key))) if workspace.exists(key) else {}


def _add_beams(
    workspace: Workspace,
    model: Model,
    summarizer: str,
    reports: Sequence[Report],
    drafts: Sequence[TracedDraft],
) -> dict[str, str]:
    beams = _kept_beams(workspace, model, summarizer)
    beams.update(zip(map(_digest, reports), map(_FIELDS["beam"], drafts), strict=True))
    workspace.write(_key(model, json_digest(summarizer), "beam"), json.dumps(beams).encode())
    return beams


def _digest(report: Report) -> str:
    return json_digest(report_fields(report))


def kept_or_written(
    workspace: Workspace, model: ModelRef, inputs: str, write: Callable[[], list[Any]]
) -> list[Any]:
    """A model's outputs for the inputs that have this digest."""
    key = _key(model, inputs, "impression")
    if not workspace.exists(key):
        workspace.write(key, json.dumps(write()).encode())
    return list(json.loads(workspace.read(key)))


def _keep_drafts(
    workspace: Workspace, model: Model, split: Split, drafts: Sequence[TracedDraft]
) -> None:
    for field, value_of in _FIELDS.items():
        values = json.dumps(list(map(value_of, drafts)))
        workspace.write(_key(model, split.digest, field), values.encode())


def _key(model: Model, inputs: str, field: Field) -> str:
    suffix = "" if field == "impression" else f"-{field}"
    return f"{OUTPUTS}{model.digest}/v1-{inputs}{suffix}.json"
