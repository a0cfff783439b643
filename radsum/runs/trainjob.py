"""Runs a training on several pods as a Kubeflow Trainer job, from the step's own pod."""

import json
import os
import time
from collections.abc import Callable, Mapping
from typing import Any

from ..errors import RadsumError
from ..progress import say
from ..training.node import OUTPUT, fetch, send_spec
from ..training.spec import FAILURE_FILE, METRICS_FILE, RESULT_FILE, Fitted, TrainSpec
from .run import Step

TEMPLATE_VARIABLE = "RADSUM_TRAINJOB"
NAMESPACE_VARIABLE = "RADSUM_NAMESPACE"
POLL_SECONDS = 15.0
_GROUP, _VERSION = "trainer.kubeflow.org", "v1alpha1"
_TIMEOUT_SECONDS = 60
_CAUSES = {
    403: "the run's service account may not create, get and delete trainjobs",
    404: "Kubeflow Trainer is not installed",
}


class _TrainJob:
    def __init__(self, name: str) -> None:
        from kubernetes import client, config

        config.load_incluster_config()
        self.name = name
        self._api = client.CustomObjectsApi()

    def create(self, spec: Mapping[str, object]) -> None:
        head = {"apiVersion": f"{_GROUP}/{_VERSION}", "kind": "TrainJob"}
        # Strict, or an older Trainer would drop the pods' placement and account without a word.
        body = head | {"metadata": {"name": self.name}, "spec": spec}
        self._call("create", body, field_validation="Strict")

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
        where = (_GROUP, _VERSION, os.environ[NAMESPACE_VARIABLE], "trainjobs")
        try:
            return method(*where, subject, **options, _request_timeout=_TIMEOUT_SECONDS)
        except ApiException as error:
            if error.status == 404 and verb != "create":
                return None
            # The request holds no secret and no report, so neither can the answer.
            cause = _CAUSES.get(error.status, f"HTTP {error.status}: {error.body}"[:1000])
            raise RadsumError(f"Can't {verb} the TrainJob {self.name}: {cause}.") from None


def run_trainjob(
    spec: TrainSpec, nodes: int, step: Step, record: Callable[[Mapping[str, float], int], None]
) -> Fitted:
    """A second attempt joins the job if it is still going, and else resumes from its checkpoint."""
    workspace, prefix = step.workspace, f"checkpoints/{step.identity}/job/"
    trainjob = _TrainJob(f"radsum-pretrain-{step.identity[:12]}")

    def forget_files() -> None:
        for key in workspace.list(prefix):
            workspace.delete(key)

    if trainjob.state() in (None, "Failed"):
        trainjob.clear()
        forget_files()
        send_spec(workspace, prefix, spec, step.scratch)
        template = json.loads(os.environ[TEMPLATE_VARIABLE])
        command = ["python3", "-m", "radsum.training.node", prefix]
        template["trainer"] |= {"command": command, "numNodes": nodes}
        trainjob.create(template)
    say(f"Training on {nodes} nodes as the TrainJob {trainjob.name}")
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


def _follow(
    trainjob: _TrainJob, step: Step, key: str, record: Callable[[Mapping[str, float], int], None]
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
