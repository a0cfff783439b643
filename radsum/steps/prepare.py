"""Snapshot the sources: read, validate and split them, and compare them with the champion's."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, filterfalse

from pydantic_core import to_jsonable_python

from .. import progress
from ..data.corpus import HeldOut, corpus_documents
from ..data.dataset import Dataset, SourceSplits, Split, load_split
from ..data.intake import EXCLUDED, PARTS, Fact
from ..data.locations import files_digest, list_files
from ..data.preflight import input_paths
from ..data.settings import DataSettings
from ..data.snapshot import Files, IsExcluded, Snapshot, store_lines, take_snapshot
from ..data.validation.losses import lost_reports
from ..data.validation.settings import DataChecks
from ..errors import InputError
from ..inference.clinical.labeler import RuleLabeler
from ..monitoring.champion_drift import champion_drift
from ..monitoring.drift import Drift
from ..monitoring.feedback.control import CheckedRecord
from ..monitoring.feedback.summary import Feedback, summarize_feedback
from ..monitoring.retraining import retrain_decision
from ..promotion.gate.cases import team_cases
from ..promotion.gate.settings import PromotionSettings
from ..promotion.gate.sources import left_out_advice, served_sources
from ..registry.ledger import Ledger
from ..registry.models import champion, dataset_of, must_retrain
from ..registry.patients.exclusions import exclusion_filter
from ..registry.patients.held_out import HeldOutBefore
from ..registry.patients.index import CorpusIndex
from ..registry.refs import ModelRef
from ..registry.store import Store
from ..runs.data_records import record_drift, record_feedback, record_quality
from ..runs.run import Run, Step, run_step
from ..runs.snapshot_cache import Prepared, SnapshotCache
from ..storage.digests import json_digest

Served = dict[str, SourceSplits]  # The run's served sources, as their champions had them.


def prepare(run: Run) -> Dataset:
    settings = run.settings.data
    # Listed once: a file that arrives during the run is next week's.
    files = {path: list_files(path) for path in input_paths(settings)}
    named = {
        **{f"source.{name}": path for name, path in settings.sources.items()},
        **{f"test.{name}": path for name, path in settings.tests.items()},
        **{f"corpus.{number}": path for number, path in enumerate(settings.corpus, 1)},
    }
    return run_step(
        run,
        "prepare",
        settings=settings.model_dump(mode="json"),
        inputs={name: files_digest(files[path]) for name, path in named.items()},
        code=[__name__],
        result=Dataset,
        work=lambda step: _prepare(step, settings, run.settings.promotion, files),
        reuse=False,  # The champion and the exclusion list may have changed.
    )


def _prepare(
    step: Step, settings: DataSettings, promotion: PromotionSettings, files: Files
) -> Dataset:
    team_cases(promotion.cases)  # A faulty file is found before any training.
    store = step.store
    current, record = champion(store), CheckedRecord(store)
    earlier = dataset_of(store, current) if current else None
    served = _served(store, settings)
    cache = SnapshotCache(step, settings, promotion.data_checks, record)
    if prepared := _still_valid(cache.find(), current, earlier, served):
        progress.say("The files are unchanged, so they were not read again.")
        record_quality(step, prepared.quality, prepared.counts)
        record_feedback(step, prepared.feedback)
    else:
        prepared = _read(step, settings, promotion.data_checks, files, record, current, served)
        cache.save(prepared)
    for warning in prepared.warnings:
        progress.say(f"Warning: {warning}")
    if drift := prepared.drift:
        record_drift(step, drift)
    fall = " ".join(each.text for each in prepared.feedback.falls) if prepared.feedback else ""
    retrain, reason = retrain_decision(settings.retrain, drift, fall)
    if not retrain and current and must_retrain(store, current):
        retrain, reason = True, "The champion learned from a patient or report since excluded."
    return Dataset(
        sources=prepared.sources,
        base_source=settings.base_source or base_source(prepared.sources, earlier),
        corpus=prepared.corpus,
        retrain=retrain,
        retrain_reason=reason,
        control=settings.control,
        fall=fall,
    )


def _read(
    step: Step,
    settings: DataSettings,
    checks: DataChecks,
    files: Files,
    record: CheckedRecord,
    current: ModelRef | None,
    served: Served,
) -> Prepared:
    store = step.store
    is_excluded, held_out = exclusion_filter(store), HeldOutBefore(store)
    held_out.save()
    with take_snapshot(settings, files, is_excluded, checks, held_out, record) as snapshot:
        counts = _counts(snapshot)
        record_quality(step, snapshot.quality, counts)
        record_feedback(step, feedback := _feedback(snapshot, record))
        warnings = _losses(step, snapshot, served, is_excluded, checks.max_lost_reports)
        sources = snapshot.store(store.workspace, step.scratch)
        corpus = tuple(_store_corpus(step, snapshot, files, is_excluded, counts))
        return Prepared(
            sources=sources,
            corpus=corpus,
            warnings=warnings,
            quality=snapshot.quality,
            counts=counts,
            feedback=feedback,
            drift=champion_drift(store, current, snapshot) if current else None,
            compared_with=_comparison_digest(current, served),
        )


def _still_valid(
    prepared: Prepared | None, current: ModelRef | None, earlier: Dataset | None, served: Served
) -> Prepared | None:
    """A new champion needs a new comparison, unless it was trained on these very reports."""
    if not prepared or prepared.compared_with == _comparison_digest(current, served):
        return prepared
    if not (current and earlier and prepared.has_the_reports_of(earlier.sources)):
        return None
    drift = Drift(champion=current.version, labeler=RuleLabeler().name, new_reports=0, sources=())
    return prepared.model_copy(update={"drift": drift, "warnings": ()})


def _comparison_digest(current: ModelRef | None, served: Served) -> str:
    return json_digest(to_jsonable_python([current, served]))


def base_source(sources: dict[str, SourceSplits], earlier: Dataset | None) -> str:
    if earlier and earlier.base_source in sources:
        return earlier.base_source
    return max(sorted(sources), key=lambda name: sources[name].train.count)


def _counts(snapshot: Snapshot) -> dict[str, int]:
    found: dict[str, int] = {}
    for name, intakes in snapshot.sources.items():
        counts = Counter("set_aside" if f.reason else f.part for i in intakes for f in i.facts)
        found |= {f"{name}.{part}": counts[part] for part in (*PARTS, "set_aside")}
    return found


def _feedback(snapshot: Snapshot, record: CheckedRecord) -> Feedback | None:
    """Without radiologists' names, which stay out of MLflow."""

    def is_signed(fact: Fact) -> bool:
        return fact.has_both_sections and fact.stands and fact.reason != EXCLUDED

    inputs = [(name, each) for name, intakes in snapshot.sources.items() for each in intakes]
    if not record.by_id and not any(fact.drafted for _, each in inputs for fact in each.facts):
        return None
    signed = ((name, report) for name, each in inputs for report in each.reports(is_signed))
    return summarize_feedback(signed, record)


def _served(store: Store, settings: DataSettings) -> Served:
    """Also says which served sources this run leaves out."""
    served = served_sources(store, Ledger.read(store), settings.sources)
    for name in sorted(served.keys() - settings.sources.keys()):
        progress.say(
            f"Warning: the source {name} is left out, but the candidate will be judged on it. "
            f"{left_out_advice(name)}"
        )
    return {name: each.splits for name, each in served.items() if name in settings.sources}


def _losses(
    step: Step, snapshot: Snapshot, served: Served, is_excluded: IsExcluded, most: int
) -> tuple[str, ...]:
    """Stops where a served source has shrunk by more than `most`, and gives the smaller losses."""
    stops, warnings = [], []
    for name, splits in served.items():
        parts = (splits.train, splits.validation, splits.test)
        earlier = chain.from_iterable(load_split(step.workspace, each) for each in parts)
        lost = lost_reports(
            filterfalse(is_excluded, earlier), snapshot.sources[name], snapshot.settings.window_days
        )
        had = sum(each.count for each in parts)
        loss = f"{name}: it has lost {lost:,} of the {had:,} reports that the champion had."
        if lost > most:
            stops.append(
                f"{loss} Look for an export that was emptied, cut short or removed, and restore "
                f"it. If the loss is meant, set promotion.data_checks.max_lost_reports={lost} "
                "until the next promotion."
            )
        elif lost:
            warnings.append(loss)
    if stops:
        raise InputError("\n".join(stops))
    return tuple(warnings)


def _store_corpus(
    step: Step, snapshot: Snapshot, files: Files, is_excluded: IsExcluded, counts: dict[str, int]
) -> Iterator[Split]:
    """Adds each corpus's sizes to `counts`."""
    settings = snapshot.settings
    if not settings.corpus:
        return
    held_out = HeldOut(snapshot.held_out(), settings)
    for number, path in enumerate(settings.corpus, 1):
        left_out: Counter[str] = Counter()
        with closing(CorpusIndex(step.workspace, step.scratch)) as index:
            documents = corpus_documents(
                files[path], settings.read, held_out, is_excluded, left_out, index.add
            )
            lines = (json.dumps(document).encode() + b"\n" for document in documents)
            split = store_lines(lines, step.workspace, step.scratch)
            index.save(split)
        causes = "".join(f"; {count:,} left out: {why}" for why, count in left_out.items())
        if not split.count:
            raise InputError(f"{path}: the corpus has no text to train on{causes}.")
        progress.say(f"corpus {number}: {split.count:,} documents{causes}")
        counts[f"corpus.{number}.documents"] = split.count
        counts[f"corpus.{number}.left_out"] = left_out.total()
        step.log_metrics(counts)
        yield split
