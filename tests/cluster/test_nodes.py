"""Pretraining as a Trainer job. The stand-in for Kubernetes starts real nodes on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest
from cluster.specs import Spec
from cluster.standins import NO_RUNTIME, serving
from jobs import PAIRS, SETTINGS
from kubeflow_trainer_api.models import TrainerV1alpha1TrainJob
from kubernetes import client, config
from safetensors.torch import load_file
from tiny import tiny_bart
from torch.testing import assert_close

from radsum.errors import RadsumError
from radsum.pipelines.kubeflow.compile import compile_pipeline
from radsum.pipelines.kubeflow.pods import trainjob_template
from radsum.runs.config.cluster import ClusterSettings
from radsum.runs.config.settings import RunSettings
from radsum.runs.parts.fitting import TrainingData, fit
from radsum.storage.workspace import open_workspace
from radsum.training.settings.parts import PretrainSettings
from radsum.training.spec import Denoise

PRETRAIN = PretrainSettings(**SETTINGS | {"nodes": 2, "epochs": 4})
JOBS = "/apis/trainer.kubeflow.org/v1alpha1/namespaces/radiology/trainjobs"


class Kubernetes:
    def __init__(self, folder):
        self.folder, self.job, self.nodes, self.created = folder, None, [], 0
        self.on_create, self.state = self.start_nodes, self.state_of_nodes
        self.faults = []

    def __call__(self, request):
        assert request.path.startswith(JOBS)
        if self.faults and self.faults[0][0] == request.method and (self.job or request.body):
            return self.faults.pop(0)[1:]
        if request.method == "POST":
            assert (self.job, request.query) == (None, {"fieldValidation": "Strict"})
            self.job, self.created = json.loads(request.body), self.created + 1
            self.on_create(TrainerV1alpha1TrainJob.from_dict(self.job).spec.trainer)
            return 201, self.job
        if not self.job:
            return 404, {}
        if request.method == "DELETE":
            self.job = None
            return 200, {}
        conditions = [{"type": "Suspended", "status": "False"}]
        conditions += [{"type": state, "status": "True"} for state in self.state()]
        return 200, self.job | {"status": {"conditions": conditions}}

    def start_nodes(self, trainer):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        for rank in range(trainer.num_nodes):
            (disk := self.folder / f"node-{rank}").mkdir()
            given = {each.name: each.value for each in trainer.env} | {
                "PET_NNODES": trainer.num_nodes,
                "PET_NPROC_PER_NODE": trainer.num_proc_per_node,
                "PET_NODE_RANK": rank,
                "PET_MASTER_ADDR": "127.0.0.1",
                "PET_MASTER_PORT": port,
                "GLOO_SOCKET_IFNAME": "lo",
                "CUDA_VISIBLE_DEVICES": "",
                "TMPDIR": disk,
            }
            env = os.environ | {name: str(value) for name, value in given.items()}
            command = [sys.executable, *trainer.command[1:]]
            self.nodes.append(subprocess.Popen(command, cwd=disk, env=env, process_group=0))

    def state_of_nodes(self):
        codes = [node.poll() for node in self.nodes]
        return ["Failed"] if any(codes) else [] if None in codes else ["Complete"]


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    return tiny_bart(tmp_path_factory.mktemp("bart"))


@pytest.fixture
def kubernetes(tmp_path, monkeypatch):
    cluster = ClusterSettings(image="radsum:1", training={"cpu": 1})
    settings = RunSettings(data={}, pretrain=PRETRAIN)
    (tmp_path / "spec.yaml").write_bytes(compile_pipeline(cluster, settings))
    server = Kubernetes(tmp_path)
    server.template = Spec(tmp_path / "spec.yaml").env("pretrain")["RADSUM_TRAINJOB"]
    monkeypatch.setenv("RADSUM_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.setenv("RADSUM_NAMESPACE", "radiology")
    monkeypatch.setattr("radsum.runs.parts.trainjob.POLL_SECONDS", 0.2)
    with serving(server) as url:
        monkeypatch.setattr(client.Configuration, "_default", client.Configuration(url))
        monkeypatch.setattr(config, "load_incluster_config", lambda: None)
        yield server
    for node in server.nodes:
        with suppress(ProcessLookupError):
            os.killpg(node.pid, signal.SIGTERM)
        node.wait()


@pytest.fixture
def attempt(kubernetes, start, tmp_path_factory, monkeypatch):
    """One attempt at the step, on an empty disk."""

    def run(identity, *, alone=False, settings=PRETRAIN, record=lambda values, step: None):
        monkeypatch.setenv("RADSUM_TRAINJOB", kubernetes.template)
        if alone:
            monkeypatch.delenv("RADSUM_TRAINJOB")
        step = SimpleNamespace(
            identity=identity,
            scratch=tmp_path_factory.mktemp("pod"),
            workspace=open_workspace(),
            log_metrics=lambda values: None,
        )
        rows = [list(pair) for pair in PAIRS]
        data = TrainingData(Denoise(settings=settings), rows[:-8], rows[-8:])
        return fit(step, data, start, 0, record), load_file(
            step.scratch / "model/model.safetensors"
        )

    return run


def test_two_nodes_resume_a_checkpoint_and_learn_what_one_process_does(kubernetes, attempt):
    def evict(values, step):
        if step == 5:  # The request is seen at the end of the next step.
            signal.raise_signal(signal.SIGTERM)

    expected, expected_weights = attempt("whole", alone=True)
    assert expected.after["loss"] < expected.before["loss"] - 0.1
    with pytest.raises(RadsumError, match="stopped at step 6"):
        attempt("spread", alone=True, record=evict)
    kubernetes.faults = [("GET", 500, {})]
    with pytest.raises(RadsumError, match="Can't get the TrainJob radsum-pretrain-spread"):
        attempt("spread")

    curve = []
    fitted, weights = attempt("spread", record=lambda values, step: curve.append((step, *values)))
    assert (kubernetes.created, len(kubernetes.nodes), kubernetes.job) == (1, 2, None)
    assert fitted.resumed_at == 6
    assert fitted.after["loss"] == pytest.approx(expected.after["loss"], abs=1e-4)
    assert_close(weights, expected_weights, atol=1e-3, rtol=0)
    assert [step for step, *names in curve if names == ["loss"]] == [*range(7, fitted.steps + 1)]
    assert open_workspace().list("checkpoints/spread/job/") == []


def test_a_failed_job_gives_its_cause_and_is_replaced_by_the_next_attempt(kubernetes, attempt):
    def fail(trainer):
        note = f"{trainer.command[-1]}output/failure-{kubernetes.created}.txt"
        open_workspace().write(note, f"Cause {kubernetes.created}.".encode())

    kubernetes.on_create, kubernetes.state = fail, lambda: ["Failed"]
    for number in (1, 2):
        with pytest.raises(RadsumError, match=rf"radsum-pretrain-a failed\. Cause {number}\.$"):
            attempt("a")


def test_a_job_too_small_for_its_gpus_starts_one_node(kubernetes, attempt):
    settings = PRETRAIN.model_copy(update={"nodes": 4, "processes": None, "batch_size": None})
    cluster = ClusterSettings(image="radsum:1", training={"gpus": 8})
    template = trainjob_template(cluster, RunSettings(data={}, pretrain=settings))
    started = []
    kubernetes.template = json.dumps(template)
    kubernetes.on_create, kubernetes.state = started.append, lambda: ["Failed"]
    with pytest.raises(RadsumError, match="failed"):
        attempt("a", settings=settings)
    assert [(job.num_nodes, job.num_proc_per_node) for job in started] == [(1, 8)]


def test_a_step_that_is_stopped_frees_its_nodes(kubernetes, attempt):
    def interrupt(values, step):
        raise KeyboardInterrupt

    def report(trainer):
        open_workspace().write(f"{trainer.command[-1]}output/metrics.jsonl", b"[{}, 1]\n[{")

    kubernetes.on_create, kubernetes.state = report, list
    with pytest.raises(KeyboardInterrupt):
        attempt("a", record=interrupt)
    assert (kubernetes.created, kubernetes.job) == (1, None)


@pytest.mark.parametrize(
    ("status", "message", "cause"),
    [
        (403, 'User "a" cannot create resource "trainjobs"', "may not create"),
        (403, NO_RUNTIME, "runtimes.torchDistributed.enabled=true"),
        (403, "exceeded quota: gpus", "HTTP 403: .*exceeded quota"),
        (404, "", "not installed"),
    ],
)
def test_a_cluster_that_is_not_ready_says_why(kubernetes, attempt, status, message, cause):
    kubernetes.faults = [("POST", status, {"message": message})]
    with pytest.raises(RadsumError, match=cause):
        attempt("a")
