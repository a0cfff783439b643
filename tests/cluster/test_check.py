"""`radsum cluster check`, against loopback stand-ins.

tests/registry tries it on a real MLflow and S3, and tests/infra on a real Kubernetes API server.
"""

import json
import os
import socket
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import yaml
from cluster.standins import NO_RUNTIME, Kubeflow, serving
from kubeflow_trainer_api.models import TrainerV1alpha1TrainJob

TOKEN = "zqxtoken"
CONFIG = """
data: {sources: {main: HERE/reports}}
pretrain: {nodes: 2, base_model: team/writer}
writer: {base_model: team/writer}
reader: {base_model: team/encoder}
predictor: {base_model: team/encoder}
evaluation: {bertscore: {enabled: false}}
cluster:
  endpoint: KUBEFLOW
  namespace: radiology
  image: radsum:1
  service_account: trainer
  defaults:
    env: {MLFLOW_TRACKING_URI: OTHERS, HF_ENDPOINT: OTHERS, RADSUM_WORKSPACE: HERE/workspace}
    secrets: {MLFLOW_TRACKING_PASSWORD: {name: mlflow, key: password}}
    volumes: {HERE: share}
"""
MODEL = {"id": "a", "sha": "abc", "siblings": [{"rfilename": "model.safetensors"}]}


class Others:
    """Kubernetes, MLflow and the model hub. It answers by a word of the path."""

    def __init__(self):
        self.jobs = []
        self.answers = {
            "serviceaccounts": (200, {}),
            "localsubjectaccessreviews": (201, {"spec": {}, "status": {"allowed": True}}),
            "secrets": (200, {"data": {"password": "enF4c2VjcmV0"}}),
            "persistentvolumeclaims": (200, {}),
            "trainjobs": (201, {}),
            "registered-models": (200, {}),
            "writer": (200, MODEL),
            "encoder": (200, MODEL),
        }

    def __call__(self, request):
        (word,) = self.answers.keys() & request.path.split("/")
        if word == "trainjobs":
            self.jobs.append((request.query, json.loads(request.body)))
        return self.answers[word]


def write_kubeconfig(url):
    config = {
        "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it"}}],
        "clusters": [{"name": "it", "cluster": {"server": url}}],
    }
    Path("kubeconfig").write_text(yaml.safe_dump(config))


@pytest.fixture
def site(cluster, tmp_path):
    kubeflow, others = Kubeflow(TOKEN), Others()
    env = {"RADSUM_KUBEFLOW_TOKEN": TOKEN, "KUBECONFIG": "kubeconfig", "no_proxy": "127.0.0.1"}
    for folder in ("reports", "workspace"):
        Path(folder).mkdir()
    Path("reports/week1.csv").touch()

    def check(*sets, code=0, timeout=60):
        options = ("--json", f"--timeout={timeout}", *(f"--set={each}" for each in sets))
        with patch.dict(os.environ, env):
            done = cluster("check", "config.yaml", *options, code=code)
        assert "zqx" not in done.stdout + done.stderr
        assert not any(kubeflow.stored.values())
        assert not [path for path in Path("workspace").rglob("*") if path.is_file()]
        found = {"ok": {}, "failed": {}, "not tried": {}}
        for each in json.loads(done.stdout):
            found[each["result"]][each["check"].replace(f"{tmp_path}/", "")] = each["detail"]
        return found

    with serving(kubeflow) as kubeflow_url, serving(others) as url:
        config = CONFIG.replace("KUBEFLOW", kubeflow_url).replace("OTHERS", url)
        Path("config.yaml").write_text(config.replace("HERE", str(tmp_path)))
        write_kubeconfig(url)
        yield SimpleNamespace(check=check, kubeflow=kubeflow, others=others, env=env, url=url)


def test_a_ready_cluster_passes_and_nothing_is_started(site, cluster):
    found = site.check()
    assert list(found["ok"]) == [
        *("settings", "endpoint", "pipeline and account", "account's permissions"),
        *("secrets and volumes", "trainer runtime", "input reports", "workspace", "MLflow"),
        *("base model team/writer", "base model team/encoder"),
    ]
    assert list(found["not tried"]) == ["pods"]
    ((query, job),) = site.others.jobs
    assert query == {"dryRun": "All", "fieldValidation": "Strict"}
    assert TrainerV1alpha1TrainJob.from_dict(job).spec.trainer.num_nodes == 2
    assert site.kubeflow.most_enabled == 0
    with patch.dict(os.environ, site.env):
        table = cluster("check", "config.yaml", "--timeout=60").stdout.splitlines()
    assert table[3].split()[:3] == ["endpoint", "ok", "Kubeflow"]


def test_every_fault_is_reported_at_once_with_its_remedy(site):
    site.kubeflow.accounts = {"default-editor"}
    Path("reports/week1.csv").unlink()
    site.others.answers |= {
        "serviceaccounts": (404, {}),
        "secrets": (404, {}),
        "trainjobs": (403, {"message": NO_RUNTIME}),
        "registered-models": (403, {"error_code": "PERMISSION_DENIED"}),
        "writer": (200, MODEL | {"siblings": [{"rfilename": "pytorch_model.bin"}]}),
        "encoder": (200, MODEL | {"gated": "manual"}),
    }
    failed = site.check("reader.examples=/elsewhere.csv", code=1)["failed"]
    remedies = {
        "settings": "/elsewhere.csv: no pod can read this",
        "pipeline and account": "Add the account to ALLOWEDSERVICEACCOUNTS",
        "account's permissions": "Create the service account trainer",
        "secrets and volumes": "create the Secret mlflow",
        "trainer runtime": "runtimes.torchDistributed.enabled=true",
        "input reports": "no files of reports",
        "MLflow": "lacks the permission",
        "base model team/writer": "radsum convert",
        "base model team/encoder": "HF_TOKEN",
    }
    assert failed.keys() == remedies.keys()
    assert {check: failed[check] for check in failed if remedies[check] not in failed[check]} == {}


def test_what_this_machine_cannot_see_is_neither_passed_nor_failed(site):
    site.env["KUBECONFIG"] = "absent"
    inside = "cluster.defaults.env.MLFLOW_TRACKING_URI=http://mlflow.radsum-mlflow.svc:5000"
    untried = site.check(inside, "writer.base_model=/models/bart")["not tried"]
    assert "Forward its port, and set MLFLOW_TRACKING_URI" in untried["MLflow"]
    assert "no kubeconfig" in untried["trainer runtime"]
    assert "can't see a pod's volumes" in untried["base model /models/bart"]

    site.env |= {"KUBECONFIG": "kubeconfig", "MLFLOW_TRACKING_URI": site.url}
    site.others.answers |= {
        "localsubjectaccessreviews": (403, {}),
        "trainjobs": (403, {"message": 'User "me" cannot create resource "trainjobs"'}),
        "registered-models": (401, {"error_code": "UNAUTHENTICATED"}),
    }
    untried = site.check(inside)["not tried"]
    assert list(untried) == ["account's permissions", "trainer runtime", "MLflow", "pods"]
    assert "This shell has no password" in untried["MLflow"]


def test_a_service_that_never_answers_is_given_up_on(site):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        sets = (f"cluster.endpoint={url}", f"cluster.defaults.env.HF_ENDPOINT={url}")
        found = site.check(*sets, code=1, timeout=0.5)
    assert "no answer (ReadTimeoutError)" in found["failed"]["endpoint"]
    assert "No answer in 0.5 seconds" in found["failed"]["base model team/writer"]
    assert found["not tried"]["pipeline and account"] == "It needs the endpoint."


def test_what_an_interrupted_check_left_is_removed_by_the_next(site):
    left = site.kubeflow.add("experiments", display_name="radsum check", namespace="radiology")
    schedule = {"display_name": "radsum check", "status": "DISABLED"}
    site.kubeflow.add("recurringruns", experiment_id=left["experiment_id"], **schedule)
    assert "pipeline and account" in site.check()["ok"]
