import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from kfp.compiler import Compiler

from radsum.components.wire import encode
from radsum.pipelines.dag import build_pipeline


def compiled(tmp_path, **options):
    Compiler().compile(build_pipeline(**options), str(tmp_path / "radsum.yaml"))
    spec = yaml.safe_load((tmp_path / "radsum.yaml").read_text())
    dags = [each["dag"] for each in (spec["root"], *spec["components"].values()) if "dag" in each]
    return spec, {name: task for dag in dags for name, task in dag["tasks"].items()}


def test_the_dag_compiles_in_its_shape(tmp_path):
    spec, tasks = compiled(tmp_path)
    shape = {
        "pretrain": set(),
        "train-reader": set(),
        "train-writer": set(),
        "train-predictor": set(),
        "train-router": set(),
        "search": {"pretrain"},
        "train-base-summarizer": {"pretrain", "search"},
        "summarizers": {"search", "train-base-summarizer", "list-sources"},
        "assemble": {"search", "summarizers"}
        | {f"train-{name}" for name in ("reader", "writer", "predictor", "router")},
        "evaluate": {"search", "assemble"},
        "register": {"search", "assemble", "evaluate"},
        "promote": {"search", "evaluate", "register"},
    }
    assert {name: set(tasks[name].get("dependentTasks", ())) for name in shape} == shape
    assert tasks["finish"]["triggerPolicy"] == {"strategy": "ALL_UPSTREAM_TASKS_COMPLETED"}
    assert list(spec["root"]["inputDefinitions"]["parameters"]) == ["settings"]


def test_no_step_uses_kubeflows_cache_or_installs_anything(tmp_path):
    spec, tasks = compiled(tmp_path)
    for task in tasks.values():
        if "executorLabel" in spec["components"][task["componentRef"]["name"]]:
            assert not task["cachingOptions"].get("enableCache")
    assert "pip install" not in json.dumps(spec["deploymentSpec"])


@pytest.mark.parametrize(("limit", "policy"), [(1, {"parallelismLimit": 1}), (None, None)])
def test_sources_train_side_by_side_unless_limited(tmp_path, limit, policy):
    _, tasks = compiled(tmp_path, parallelism=limit)
    loops = [task for task in tasks.values() if "parameterIterator" in task]
    assert [loop.get("iteratorPolicy") for loop in loops] == [policy]


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(["{{$", "}}", "\\", '"', "$", "é", "{", "\n"])))
def test_what_kfp_would_rewrite_is_encoded_out_of_its_sight(pieces):
    value = {"path": "".join(pieces)}
    encoded = encode(value)
    assert json.loads(encoded) == value
    assert "{{$" not in encoded
