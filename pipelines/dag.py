"""The one DAG, for a laptop and a cluster alike."""

from functools import partial
from typing import Any

from kfp import dsl

from ..components.assemble import assemble
from ..components.evaluate import evaluate
from ..components.finish import finish
from ..components.list_sources import list_sources
from ..components.prepare import prepare
from ..components.pretrain import pretrain
from ..components.promote import promote
from ..components.register import register
from ..components.retraining_due import retraining_due
from ..components.search import search
from ..components.start import start
from ..components.train_base_summarizer import train_base_summarizer
from ..components.train_predictor import train_predictor
from ..components.train_router import train_router
from ..components.train_source_summarizer import train_source_summarizer


def build_pipeline(parallelism: int | None = None) -> Any:
    """`parallelism` limits how many sources' summarizers train at once.

    The pipeline's one parameter, `settings`, is an encoded RunSettings.
    """

    # kfp.local puts the loop's item in place of any input that a task beside the loop made, so
    # the loop is a pipeline of its own.
    def summarizers(run: str, dataset: str, sources: list[str], base: str) -> list[str]:
        with dsl.ParallelFor(sources, parallelism=parallelism) as source:
            trained = _output(
                train_source_summarizer, run=run, dataset=dataset, source=source, base=base
            )
        collected: list[str] = dsl.Collected(trained)
        return collected

    summarizers_pipeline = dsl.pipeline(summarizers)

    # An exit handler can't read another task's output, so the run comes in as a parameter.
    def steps(run: str) -> None:
        with dsl.ExitHandler(finish(run=run).set_caching_options(False)):
            dataset = _output(prepare, run=run)
            due = _output(retraining_due, dataset=dataset)
            with dsl.If(due == True, name="retraining-due"):  # noqa: E712
                _retrain(run, dataset, summarizers_pipeline)

    steps_pipeline = dsl.pipeline(steps)

    def radsum(settings: str) -> None:
        """Retrain, check and promote the impression models."""
        steps_pipeline(run=_output(start, settings=settings))

    return dsl.pipeline(radsum)


def _retrain(run: str, dataset: str, summarizers: Any) -> None:
    step = partial(_output, run=run, dataset=dataset)
    pretrained = step(pretrain)
    tuned = step(search, pretrained=pretrained)
    base = step(train_base_summarizer, run=tuned, pretrained=pretrained)
    sources = _output(list_sources, dataset=dataset)
    candidate = step(
        assemble,
        run=tuned,
        summarizers=step(summarizers, run=tuned, sources=sources, base=base),
        predictor=step(train_predictor),
        router=step(train_router),
    )
    evaluation = step(evaluate, run=tuned, candidate=candidate)
    version = _output(register, run=tuned, candidate=candidate, evaluation=evaluation)
    step(promote, run=tuned, version=version, evaluation=evaluation)


def _output(component: Any, **inputs: object) -> Any:
    """Kubeflow's cache sees neither changed data nor changed code, so steps keep their own."""
    return component(**inputs).set_caching_options(False).output
