"""Runs a training on several pods as a Kubeflow Trainer job, from the step's own pod."""

import json
import math
import os
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ...errors import RadsumError
from ...progress import say
from ...training.node import OUTPUT, fetch, send_spec
from ...training.spec import FAILURE_FILE, METRICS_FILE, RESULT_FILE, TRAIN_FILE, Fitted, TrainSpec
from ..config.cluster import GPU_RESOURCE
from ..run import Step

TEMPLATE_VARIABLE = "RADSUM_TRAINJOB"
NAMESPACE_VARIABLE = "RADSUM_NAMESPACE"
POLL_SECONDS = 15.0
GROUP, _VERSION = "trainer.kubeflow.org", "v1alpha1"
_TIMEOUT_SECONDS = 60
_NO_RUNTIME = (
    "the ClusterTrainingRuntime that cluster.trainer.runtime names does not exist. Trainer's chart "
    "installs torch-distributed only with `--set runtimes.torchDistributed.enabled=true`"
)


class ForbiddenError(RadsumError):
    """Kubernetes refuses whoever is asking, rather than the job."""


class TrainJob:
    def __init__(self, name: str, namespace: str, api_client: object = None) -> None:
        from kubernetes import client

        self.name, self._namespace = name, namespace
        self._api = client.CustomObjectsApi(api_client)

    def create(self, template: Mapping[str, Any], nodes: int, prefix: str, **options: str) -> None:
        """Each node fetches its input from below `prefix` in the workspace."""
        command = ["python3", "-m", "radsum.training.node", prefix]
        trainer = template["trainer"] | {"command": command, "numNodes": nodes}
        spec = {**template, "trainer": trainer}
        head = {"apiVersion": f"{GROUP}/{_VERSION}", "kind": "TrainJob"}
        # Strict, or an older Trainer would drop the pods' placement and account without a word.
        body = head | {"metadata": {"name": self.name}, "spec": spec}
        self._call("create", body, field_validation="Strict", **options)

    def state(self) -> str | None:
        """Running, Complete or Failed; None if there is no such job, or it is being deleted."""
        found = self._call("get", self.name)
        if not found or found["metadata"].get("deletionTimestamp"):
            return None
        conditions = found.get("status", {}).get("conditions", ())
        met = {each["type"] for each in conditions if each["status"] == "True"}
        return min(met & {"Complete", "Failed"}, default="Running")

    def delete(self) -> None:
        self._call("delete", self.name, propagation_policy="Foreground")

    def clear(self) -> None:
        """Returns when its pods are gone too, so that none writes a checkpoint after."""
        self.delete()
        while self._call("get", self.name):
            time.sleep(POLL_SECONDS)

    def _call(self, verb: str, subject: object, **options: str) -> Any:
        from kubernetes.client import ApiException

        method = getattr(self._api, f"{verb}_namespaced_custom_object")
        where = (GROUP, _VERSION, self._namespace, "trainjobs")
        try:
            return method(*where, subject, **options, _request_timeout=_TIMEOUT_SECONDS)
        except ApiException as error:
            if error.status == 404 and verb != "create":
                return None
            raise _explained(f"Can't {verb} the TrainJob {self.name}", error) from None


def _explained(attempt: str, error: Any) -> RadsumError:
    """Trainer's webhook, a quota and a missing permission all answer 403."""
    said = str(error.body)  # The request holds no secret and no report, so neither can this.
    if error.status == 404:
        return RadsumError(f"{attempt}: Kubeflow Trainer is not installed.")
    if "must be created before the TrainJob" in said:
        return RadsumError(f"{attempt}: {_NO_RUNTIME}.")
    if error.status == 401 or re.search(r"cannot \w+ resource", said):
        cause = "the run's service account may not create, get and delete trainjobs"
        return ForbiddenError(f"{attempt}: {cause}.")
    return RadsumError(f"{attempt}: HTTP {error.status}: {said[:1000]}")


def run_trainjob(
    spec: TrainSpec, nodes: int, step: Step, record: Callable[[Mapping[str, float], int], None]
) -> Fitted:
    """A second attempt joins the job if it is still going, and else resumes from its checkpoint."""
    from kubernetes import config

    config.load_incluster_config()
    workspace, prefix = step.workspace, f"checkpoints/{step.identity}/job/"
    template = json.loads(os.environ[TEMPLATE_VARIABLE])
    nodes = _nodes_worth(spec, step.scratch, template, nodes)
    trainjob = TrainJob(f"radsum-pretrain-{step.identity[:12]}", os.environ[NAMESPACE_VARIABLE])

    def forget_files() -> None:
        for key in workspace.list(prefix):
            workspace.delete(key)

    if trainjob.state() in (None, "Failed"):
        trainjob.clear()
        forget_files()
        send_spec(workspace, prefix, spec, step.scratch)
        trainjob.create(template, nodes, prefix)
    say(f"Training on {nodes} node(s) as the TrainJob {trainjob.name}")
    try:
        state = _follow(trainjob, step, prefix + OUTPUT + METRICS_FILE, record)
    except KeyboardInterrupt:
        trainjob.delete()
        raise
    fetch(workspace, prefix + OUTPUT, step.scratch)
    if state != "Complete":
        notes = sorted(step.scratch.glob(FAILURE_FILE.format(rank="*")))
        causes = " ".join(dict.fromkeys(note.read_text() for note in notes))
        ending = "failed" if state else "was deleted"
        raise RadsumError(f"The TrainJob {trainjob.name} {ending}. {causes or 'See its pods.'}")
    trainjob.delete()
    forget_files()
    return Fitted.model_validate_json((step.scratch / RESULT_FILE).read_text())


def _nodes_worth(spec: TrainSpec, folder: Path, template: Mapping[str, Any], nodes: int) -> int:
    """No more nodes than the training can keep busy, unless `processes` is set."""
    from ...training.batching.plan import devices_worth, training_size
    from ...training.batching.rows import Rows

    settings = spec.objective.settings
    gpus = int(template["trainer"]["resourcesPerNode"]["limits"].get(GPU_RESOURCE, 0))
    if settings.processes or not gpus:
        return nodes
    size = training_size(spec, Rows(folder / TRAIN_FILE))
    return math.ceil(devices_worth(settings, size, nodes * gpus) / gpus)


def _follow(
    trainjob: TrainJob, step: Step, key: str, record: Callable[[Mapping[str, float], int], None]
) -> str | None:
    workspace = step.workspace
    seen: set[bytes] = set()  # A node that restarts begins a new file.
    while True:
        state = trainjob.state()
        *lines, _ = (workspace.read(key) if workspace.exists(key) else b"").split(b"\n")
        for line in lines:
            if line not in seen:
                seen.add(line)
                record(*json.loads(line))
        if state != "Running":
            return state
        time.sleep(POLL_SECONDS)
