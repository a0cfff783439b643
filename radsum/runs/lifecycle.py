"""How a pipeline's run is opened and closed in MLflow, and linked to its Kubeflow run."""

import os
from typing import Annotated, Any

from pydantic import Field

from ..data.dataset import Dataset
from ..errors import RadsumError
from ..progress import say
from ..registry.refs import Outcome
from ..registry.store import Store
from ..registry.tracking.machine import owner_is_gone
from ..registry.tracking.run import DESCRIPTION_TAG, TrackedRun
from .config.cluster import (
    CLUSTER_DEFAULTS,
    KUBEFLOW_UI_VARIABLE,
    MLFLOW_UI_VARIABLE,
    kubeflow_page,
)
from .config.layers import Layer, build_settings
from .run import Run, close_run, start_run
from .webhook import Ending, announce

KUBEFLOW_TAG = "radsum.kubeflow_run"
ERROR_TAG = "radsum.last_error"
RESULT_TAG = "radsum.result"
DECISION_TAG = "radsum.decision"
FALL_TAG = "radsum.acceptance_fall"
_SUCCESS = ("SUCCEEDED", "COMPLETE")  # Backends differ.

RunId = Annotated[str, Field(pattern=r"^[\w-]+$")]


def open_run(settings: dict[str, Any], kubeflow_run: RunId) -> tuple[Run, str]:
    """Also gives the run's page in MLflow."""
    layers = [Layer("defaults", CLUSTER_DEFAULTS), Layer("The input `settings`", settings)]
    checked, store = build_settings(layers), Store.open()
    if earlier := TrackedRun.tagged(store, KUBEFLOW_TAG, kubeflow_run):
        close_run(earlier, "Kubeflow tried `start` again, which opened another run.")
    tags = {KUBEFLOW_TAG: kubeflow_run}
    if page := _kubeflow_page(kubeflow_run):
        tags[DESCRIPTION_TAG] = f"[This run in Kubeflow]({page})"
    run = start_run(checked, tags)
    if page := _mlflow_page(TrackedRun(store, run.id)):
        say(f"This run in MLflow: {page}")
    return run, page or ""


def step_failed(run: Run, step: str, failure: RadsumError) -> None:
    """The run's owner ends it, if alive: only it knows which step failed first, or for good."""
    tracked = TrackedRun(Store.open(), run.id)
    if owner_is_gone(tracked.store, tracked.tags()):
        close_run(tracked, str(failure))
    else:
        tracked.set_tag(ERROR_TAG, f"{step}: {failure}")


def note_if_not_due(run: Run, dataset: Dataset) -> None:
    """Also notes a fall in acceptance, which is announced whether or not the run trains."""
    if dataset.fall:
        TrackedRun(Store.open(), run.id).set_tag(FALL_TAG, dataset.fall)
    if not dataset.retrain:
        result = f"Nothing was trained. {dataset.retrain_reason}"
        TrackedRun(Store.open(), run.id).set_tag(RESULT_TAG, result)


def note_verdict(run: Run, outcome: Outcome) -> None:
    """The first verdict stands: a second attempt would find the candidate champion already."""
    tracked = TrackedRun(Store.open(), run.id)
    if RESULT_TAG not in tracked.tags():
        tracked.set_tag(DECISION_TAG, outcome.decision)
        tracked.set_tag(RESULT_TAG, f"{outcome.candidate}: {outcome.decision}. {outcome.reason}")


def end_run(kubeflow_run: RunId, state: str | None) -> None:
    """After the last attempt of the last step. It announces a failure even if MLflow is down."""
    links = {"kubeflow_run": kubeflow_run, "kubeflow_url": _kubeflow_page(kubeflow_run)}
    ending = Ending(event="failure", text="The run could not be opened: see the log of `start`.")
    try:
        if tracked := TrackedRun.tagged(Store.open(), KUBEFLOW_TAG, kubeflow_run):
            links |= {"mlflow_run": tracked.id, "mlflow_url": _mlflow_page(tracked)}
            if fall := tracked.tags().get(FALL_TAG):
                announce(Ending(event="acceptance", text=fall).model_copy(update=links))
            ending = _ending(tracked, state)
            tracked.reopen()  # Kubeflow can retry a whole run that failed.
            close_run(tracked, ending.text if ending.event == "failure" else None)
    except RadsumError as error:
        ending = Ending(event="failure", text=f"The run could not be closed. {error}")
        raise
    finally:
        announce(ending.model_copy(update=links))


def _ending(tracked: TrackedRun, state: str | None) -> Ending:
    """Some backends call a DAG with a loop "running" at its end, so our own record comes first."""
    tags = tracked.tags()
    if RESULT_TAG in tags or state in _SUCCESS:
        decision = tags.get(DECISION_TAG)
        text = tags.get(RESULT_TAG, "The run has ended.")
        return Ending(event="verdict" if decision else None, decision=decision, text=text)
    causes = [f"The step {name} was killed, or lost its node." for name in tracked.cut_short()]
    if ERROR_TAG in tags:
        causes.append(f"The last error was in {tags[ERROR_TAG]}")
    return Ending(event="failure", text=" ".join(["The run failed.", *causes]))


def _kubeflow_page(kubeflow_run: str) -> str | None:
    ui = os.environ.get(KUBEFLOW_UI_VARIABLE)
    return kubeflow_page(ui, "runs", kubeflow_run) if ui else None


def _mlflow_page(tracked: TrackedRun) -> str | None:
    ui = os.environ.get(MLFLOW_UI_VARIABLE)
    return tracked.page(ui) if ui else None
