"""The one DAG, for a laptop and a cluster alike."""

from collections.abc import Callable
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
from ..components.train_reader import train_reader
from ..components.train_router import train_router
from ..components.train_source_summarizer import train_source_summarizer
from ..components.train_writer import train_writer


def build_pipeline(
    parallelism: int | None = None,
    *,
    name: str = "radsum",
    settings: str | None = None,
    configure_pod: Callable[[Any, Any], None] = lambda task, step: None,
) -> Any:
    """The pipeline's one parameter is an encoded RunSettings; `settings` is its default.

    `parallelism` limits how many sources' summarizers train at once. `configure_pod` is called
    with each task and its step's name.
    """

    def task(component: Any, **inputs: object) -> Any:
        # Kubeflow's cache sees neither changed data nor changed code, so steps keep their own.
        made = component(**inputs).set_caching_options(False)
        configure_pod(made, component.python_func.__name__)
        return made

    def output(component: Any, **inputs: object) -> Any:
        return task(component, **inputs).outputs["Output"]

    # kfp.local puts the loop's item in place of any input that a task beside the loop made, so
    # the loop is a pipeline of its own.
    def summarizers(run: str, dataset: str, sources: list[str], base: str) -> list[str]:
        with dsl.ParallelFor(sources, parallelism=parallelism) as source:
            trained = output(
                train_source_summarizer, run=run, dataset=dataset, source=source, base=base
            )
        collected: list[str] = dsl.Collected(trained)
        return collected

    summarizers_pipeline = dsl.pipeline(summarizers)

    def radsum(settings: str) -> None:
        """Retrain, check and promote the impression models."""
        # An exit handler can't read another task's output, so it finds the run by Kubeflow's id.
        kubeflow_run = dsl.PIPELINE_JOB_ID_PLACEHOLDER
        with dsl.ExitHandler(task(finish, kubeflow_run=kubeflow_run)):
            run = output(start, settings=settings, kubeflow_run=kubeflow_run)
            dataset = output(prepare, run=run)
            due = output(retraining_due, dataset=dataset)
            with dsl.If(due == True, name="retraining-due"):  # noqa: E712
                _retrain(output, run, dataset, summarizers_pipeline)

    radsum.__defaults__ = (settings,) if settings else None
    return dsl.pipeline(radsum, name=name)


def _retrain(output: Callable[..., Any], run: str, dataset: str, summarizers: Any) -> None:
    step = partial(output, run=run, dataset=dataset)
    pretrained = step(pretrain)
    tuned = step(search, pretrained=pretrained)
    base = step(train_base_summarizer, run=tuned, pretrained=pretrained)
    sources = output(list_sources, dataset=dataset)
    loop = summarizers(run=tuned, dataset=dataset, sources=sources, base=base)
    candidate = step(
        assemble,
        run=tuned,
        summarizers=loop.set_caching_options(False).output,
        reader=step(train_reader),
        writer=output(train_writer, run=run),
        predictor=step(train_predictor),
        router=step(train_router),
    )
    evaluation = step(evaluate, run=tuned, candidate=candidate)
    version = output(register, run=tuned, candidate=candidate, evaluation=evaluation)
    step(promote, run=tuned, version=version, evaluation=evaluation)
