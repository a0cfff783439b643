"""Snapshot the sources: read, validate and split them, and compare them with the champion's."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, filterfalse

from .. import progress
from ..data.corpus import HeldOut, corpus_documents
from ..data.dataset import Dataset, SourceSplits, Split, load_split
from ..data.intake import EXCLUDED, PARTS, Fact
from ..data.locations import files_digest, list_files
from ..data.preflight import input_paths
from ..data.settings import DataSettings, RetrainSettings
from ..data.snapshot import Files, IsExcluded, Snapshot, store_lines, take_snapshot
from ..data.validation.losses import lost_reports
from ..errors import InputError
from ..monitoring.champion_drift import champion_drift
from ..monitoring.drift import Drift, drift_page
from ..monitoring.feedback.control import CheckedRecord
from ..monitoring.feedback.page import feedback_page
from ..monitoring.feedback.summary import FEEDBACK_FILE, summarize_feedback
from ..promotion.gate.cases import team_cases
from ..promotion.gate.settings import PromotionSettings
from ..promotion.gate.sources import left_out_advice, served_sources
from ..registry.exclusions import exclusion_filter
from ..registry.held_out import HeldOutBefore
from ..registry.ledger import Ledger
from ..registry.models import champion, dataset_of, must_retrain
from ..registry.patients import CorpusIndex
from ..runs.run import Run, Step, run_step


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
    is_excluded = exclusion_filter(store)
    current, record = champion(store), CheckedRecord(store)
    held_out = HeldOutBefore(store)
    held_out.save()
    checks = promotion.data_checks
    with take_snapshot(settings, files, is_excluded, checks, held_out, record) as snapshot:
        _record_quality(step, snapshot)
        fall = _record_feedback(step, snapshot, record)
        _check_served(step, snapshot, is_excluded, checks.max_lost_reports)
        sources = snapshot.store(store.workspace, step.scratch)
        corpus = tuple(_store_corpus(step, snapshot, files, is_excluded))
        drift = champion_drift(store, current, snapshot) if current else None
    if drift:
        _record_drift(step, drift)
    earlier = dataset_of(store, current) if current else None
    retrain, reason = retrain_decision(settings.retrain, drift, fall)
    if not retrain and current and must_retrain(store, current):
        retrain, reason = True, "The champion learned from a patient or report since excluded."
    return Dataset(
        sources=sources,
        base_source=settings.base_source or base_source(sources, earlier),
        corpus=corpus,
        retrain=retrain,
        retrain_reason=reason,
        control=settings.control,
        fall=fall,
    )


def base_source(sources: dict[str, SourceSplits], earlier: Dataset | None) -> str:
    if earlier and earlier.base_source in sources:
        return earlier.base_source
    return max(sorted(sources), key=lambda name: sources[name].train.count)


def retrain_decision(
    settings: RetrainSettings, drift: Drift | None, fall: str = ""
) -> tuple[bool, str]:
    if not (settings.on_drift or settings.on_new_reports or settings.on_acceptance_fall):
        return True, ""
    if drift is None:
        return True, "There is no champion yet."
    if settings.on_acceptance_fall and fall:
        return True, fall
    if settings.on_drift and drift.summary():
        return True, f"The data has drifted ({drift.summary()})."
    news = f"New reports since the champion: {drift.new_reports:,}"
    if settings.on_new_reports:
        news += f", and {settings.on_new_reports:,} start a retraining"
        if drift.new_reports >= settings.on_new_reports:
            return True, f"{news}."
    return False, f"{news}. No drift." if settings.on_drift else f"{news}."


def _record_quality(step: Step, snapshot: Snapshot) -> None:
    quality = snapshot.quality
    summary = step.scratch / "validation.txt"
    summary.write_text("\n".join(quality.lines()) + "\n", encoding="utf-8", errors="replace")
    step.log_file(summary)
    step.log_json("validation.json", quality.model_dump(mode="json"))
    for name, intakes in snapshot.sources.items():
        counts = Counter("set_aside" if f.reason else f.part for i in intakes for f in i.facts)
        step.log_metrics({f"{name}.{part}": counts[part] for part in (*PARTS, "set_aside")})
    for line in quality.lines():
        progress.say(line)
    if quality.stops:
        raise InputError("\n".join(quality.stops))


def _record_feedback(step: Step, snapshot: Snapshot, record: CheckedRecord) -> str:
    """Gives the falls in acceptance, in words. Radiologists' names stay out of MLflow."""

    def is_signed(fact: Fact) -> bool:
        return fact.has_both_sections and fact.stands and fact.reason != EXCLUDED

    inputs = [(name, each) for name, intakes in snapshot.sources.items() for each in intakes]
    if not record.by_id and not any(fact.drafted for _, each in inputs for fact in each.facts):
        return ""
    signed = ((name, report) for name, each in inputs for report in each.reports(is_signed))
    feedback = summarize_feedback(signed, record)
    page = step.scratch / "feedback.html"
    page.write_text(feedback_page(feedback), encoding="utf-8")
    step.log_file(page)
    step.log_json(FEEDBACK_FILE, feedback.model_dump(mode="json"))
    step.log_metrics(feedback.metrics())
    if scores := feedback.overall:
        progress.say(f"drafts: {scores.accepted.value:.0%} of {scores.reports:,} signed unchanged")
    for fall in feedback.falls:
        progress.say(f"Warning: {fall.text}")
    return " ".join(fall.text for fall in feedback.falls)


def _check_served(step: Step, snapshot: Snapshot, is_excluded: IsExcluded, most: int) -> None:
    """Stops where a served source has shrunk, and says which ones this run leaves out."""
    stops = []
    served = served_sources(step.store, Ledger.read(step.store), snapshot.sources)
    for name, (splits, _) in served.items():
        if name not in snapshot.sources:
            progress.say(
                f"Warning: the source {name} is left out, but the candidate will be judged on it. "
                f"{left_out_advice(name)}"
            )
            continue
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
            progress.say(f"Warning: {loss}")
    if stops:
        raise InputError("\n".join(stops))


def _store_corpus(
    step: Step, snapshot: Snapshot, files: Files, is_excluded: IsExcluded
) -> Iterator[Split]:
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
        counts = {"documents": split.count, "left_out": left_out.total()}
        step.log_metrics({f"corpus.{number}.{name}": count for name, count in counts.items()})
        yield split


def _record_drift(step: Step, drift: Drift) -> None:
    page = step.scratch / "drift.html"
    page.write_text(drift_page(drift), encoding="utf-8")
    step.log_file(page)
    step.log_json("drift.json", drift.model_dump(mode="json"))
    step.log_metrics({"new_reports": drift.new_reports, "drifted": bool(drift.summary())})
    progress.say(f"new reports: {drift.new_reports:,}; drift: {drift.summary() or 'none'}")
