"""Uploads the pipeline as a version, starts a run of it, and waits for that."""

import hashlib
import tempfile
import time
from datetime import UTC, datetime
from typing import Any

from ...components.wire import encode
from ...errors import InputError
from ...progress import say
from ...runs.config.cluster import kubeflow_page
from ...runs.config.settings import RunSettings
from ...schema import Frozen
from .client import Kubeflow, UnavailableError
from .compile import compile_pipeline, obstacles

ENDED = ("SUCCEEDED", "SKIPPED", "FAILED", "CANCELED")
_POLL_SECONDS = (0.2, 30)
_OUTAGE_SECONDS = 600


class Submitted(Frozen):
    run_id: str
    version_id: str
    state: str
    url: str


def submit(kubeflow: Kubeflow, settings: RunSettings) -> Submitted:
    body = upload(kubeflow, settings)
    body["display_name"] = f"{kubeflow.cluster.name} {datetime.now(UTC):%Y-%m-%d %H:%M:%S}"
    run = kubeflow.call(kubeflow.runs.run_service_create_run, body)
    return Submitted(
        run_id=run.run_id,
        version_id=body["pipeline_version_reference"]["pipeline_version_id"],
        state=run.state or "PENDING",
        url=kubeflow_page(kubeflow.ui, "runs", run.run_id),
    )


def wait(kubeflow: Kubeflow, run: Submitted) -> Submitted:
    """A run can take days, so a short outage of the API doesn't end the wait."""
    pause, longest = _POLL_SECONDS
    answered = time.monotonic()
    while run.state not in ENDED:
        time.sleep(pause)
        pause = min(2 * pause, longest)
        try:
            state = kubeflow.call(kubeflow.runs.run_service_get_run, run.run_id).state
        except UnavailableError as error:
            if time.monotonic() - answered > _OUTAGE_SECONDS:
                raise
            say(f"{error} Still waiting.")
            continue
        answered = time.monotonic()
        if state and state != run.state:
            say(f"The run is {state.lower()}." if state not in ENDED else "The run has ended.")
            run = run.model_copy(update={"state": state})
    return run


def upload(kubeflow: Kubeflow, settings: RunSettings) -> dict[str, Any]:
    """What both a run and a schedule need to name. An unchanged pipeline keeps its version."""
    cluster = kubeflow.cluster
    if found := obstacles(cluster, settings):
        raise InputError("\n".join(found))
    spec = compile_pipeline(cluster, settings)
    pipeline_id = _pipeline(kubeflow).pipeline_id
    version_id = _version(kubeflow, pipeline_id, spec).pipeline_version_id
    experiment = find_experiment(kubeflow) or kubeflow.call(
        kubeflow.experiments.experiment_service_create_experiment, own_name(kubeflow)
    )
    return run_arguments(kubeflow, settings) | {
        "experiment_id": experiment.experiment_id,
        "pipeline_version_reference": {
            "pipeline_id": pipeline_id,
            "pipeline_version_id": version_id,
        },
    }


def run_arguments(kubeflow: Kubeflow, settings: RunSettings) -> dict[str, Any]:
    account = kubeflow.cluster.service_account
    body = {"runtime_config": {"parameters": {"settings": encode(settings)}}}
    return body | ({"service_account": account} if account else {})


def find_experiment(kubeflow: Kubeflow) -> Any:
    cluster, search = kubeflow.cluster, kubeflow.experiments.experiment_service_list_experiments
    return kubeflow.named(cluster.name, search, "experiments", namespace=cluster.namespace)


def _pipeline(kubeflow: Kubeflow) -> Any:
    cluster, service = kubeflow.cluster, kubeflow.pipelines
    return kubeflow.named(
        cluster.name,
        service.pipeline_service_list_pipelines,
        "pipelines",
        namespace=cluster.namespace,
    ) or kubeflow.call(
        service.pipeline_service_create_pipeline, own_name(kubeflow) | {"name": cluster.name}
    )


def _version(kubeflow: Kubeflow, pipeline_id: str, spec: bytes) -> Any:
    name = f"{kubeflow.cluster.name}-{hashlib.sha256(spec).hexdigest()[:12]}"
    search = kubeflow.pipelines.pipeline_service_list_pipeline_versions
    if version := kubeflow.named(name, search, "pipeline_versions", pipeline_id=pipeline_id):
        return version
    with tempfile.NamedTemporaryFile(suffix=".yaml") as file:
        file.write(spec)
        file.flush()
        send = kubeflow.uploads.upload_pipeline_version
        version = kubeflow.call(send, file.name, name=name, pipelineid=pipeline_id)
    say(f"Uploaded the pipeline's version {name}.")
    return version


def own_name(kubeflow: Kubeflow) -> dict[str, str]:
    """The fields that name the pipeline, and the experiment."""
    return {"display_name": kubeflow.cluster.name, "namespace": kubeflow.cluster.namespace or ""}
