"""Says what a run would train or reuse, and why, without training or recording anything."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from ..data.dataset import Dataset
from ..registry.refs import ModelRef
from ..runs.config.settings import RunSettings
from ..runs.preview import DRY_RUN, PENDING, Previewed, WorkNeeded, previewed
from ..runs.run import Run
from ..schema import Frozen
from ..steps.assemble import assemble
from ..steps.evaluate import evaluate
from ..steps.prepare import prepare
from ..steps.pretrain import pretrain
from ..steps.search import search
from ..steps.sources import summarizer_sources, train_base, train_for_source
from ..steps.train_predictor import train_predictor
from ..steps.train_reader import train_reader
from ..steps.train_router import train_router
from ..steps.train_writer import train_writer

R = TypeVar("R")

# Typical of bart-base on two cores. They are small beside the trainings.
_EXPORT_SECONDS, _SECONDS_A_TEST_REPORT = 10, 0.2


class Plan(Frozen):
    """It has no steps where none of `data.retrain`'s conditions is met."""

    retrain_reason: str
    steps: list[Previewed]
    seconds: int


def dry_run(settings: RunSettings) -> Plan:
    """It reads and checks the data as the run would, and leaves that snapshot in the workspace."""
    run = Run(id=DRY_RUN, settings=settings, preview=True)
    dataset = prepare(run)
    with previewed() as seen:
        if dataset.retrain:
            _walk(run, dataset, seen)
    total = sum(each.seconds for each in seen)
    return Plan(retrain_reason=dataset.retrain_reason, steps=seen, seconds=total)


def _walk(run: Run, dataset: Dataset, seen: list[Previewed]) -> None:
    """Follows the order of the DAG in dag.py."""

    def part(step: Callable[..., R], *inputs: object) -> R | ModelRef:
        try:
            return step(run, *inputs)
        except WorkNeeded as needed:
            why = needed.why or "it has no finished result for these inputs"
            seen.append(Previewed(needed.step, "run", why, _seconds(needed)))
            return needed.parent or ModelRef(name=needed.step, version=0, digest=PENDING)

    pretrained = part(pretrain, dataset)
    try:
        run = search(run, dataset, pretrained)
    except WorkNeeded as needed:
        trials = run.settings.search.trials
        seen.append(Previewed("search", "run", f"up to {trials} trials", trials * _seconds(needed)))
    base = part(train_base, dataset, pretrained)
    summarizers = [
        part(train_for_source, dataset, source, base) for source in summarizer_sources(dataset)
    ]
    reader, writer = part(train_reader, dataset), part(train_writer)
    predictor, router = part(train_predictor, dataset), part(train_router, dataset)

    why = "a part is new"
    if all(each.action != "run" for each in seen):
        try:
            candidate = assemble(run, dataset, summarizers, reader, writer, predictor, router)
            evaluate(run, dataset, candidate)
        except WorkNeeded:
            why = "it has no finished result for these inputs"
    tested = sum(splits.test.count for splits in dataset.sources.values())
    planned = partial(Previewed, action="run", why=why)
    last = [
        planned("assemble", seconds=_EXPORT_SECONDS * (len(summarizers) + 1)),
        planned("evaluate", seconds=round(_SECONDS_A_TEST_REPORT * tested)),
    ]
    seen += [each for each in last if each.step not in {done.step for done in seen}]
    seen.append(Previewed("promote", "run", "every run asks the gate", last[1].seconds))


def _seconds(needed: WorkNeeded) -> int:
    from ..training.estimate import training_seconds

    if needed.data is None:
        return 0
    data = needed.data()
    return round(training_seconds(data.objective, data.train))
