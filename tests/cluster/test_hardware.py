"""`choose_hardware`, through the compiled command, which is all that a pod has."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from cluster.specs import Spec

from radsum.components.wire import encode
from radsum.data.dataset import Dataset
from radsum.pipelines.kubeflow.compile import compile_component
from radsum.registry.store import Store
from radsum.runs.config.cluster import ClusterSettings
from radsum.runs.config.settings import RunSettings
from radsum.runs.run import Run

IDLE = {"gpus": "0", "cpu": "2", "memory": "8Gi", "node_selector": {}, "tolerations": []}
BUSY = IDLE | {"gpus": "1", "node_selector": {"pool": "gpu"}, "tolerations": [{"key": "gpu"}]}


@pytest.fixture
def choose(tmp_path, tiny_config):
    path = tmp_path / "component.yaml"
    path.write_bytes(compile_component(ClusterSettings(image="a"), "choose_hardware"))
    container = Spec(path).container("choose_hardware")
    run = encode(Run(id="none", settings=RunSettings(data={}, **tiny_config)))
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def command(step, **inputs):
        values = {"step": step, "busy": BUSY, "idle": IDLE, "run": run, **inputs}
        output = tmp_path / "output.json"
        given = {"inputs": {"parameterValues": values}, "outputs": {"outputFile": str(output)}}
        arguments = [json.dumps(given) if each == "{{$}}" else each for each in container["args"]]
        subprocess.run([*container["command"], *arguments], env=env, check=True)
        return json.loads(output.read_text())["parameterValues"]

    return command


def test_a_model_that_was_never_trained_gets_its_gpu_and_asking_records_nothing(choose):
    before = Store.open().workspace.list("")
    assert choose("train_writer") == BUSY
    assert Store.open().workspace.list("") == before


def test_a_search_that_is_off_gets_no_gpu(choose):
    dataset = encode(Dataset(sources={}, base_source="main"))
    assert choose("search", dataset=dataset, pretrained="null") == IDLE
