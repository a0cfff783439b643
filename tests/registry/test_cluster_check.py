"""`radsum cluster check` on the real tracking server and S3 of this folder's tests."""

import os
from unittest.mock import patch

from radsum.pipelines.kubeflow.checks.outcome import outcome_of
from radsum.pipelines.kubeflow.checks.stores import store_probes
from radsum.runs.config.layers import Config


def check(reports, env, **shell):
    config = Config(data={"sources": {"main": reports}}, cluster={"defaults": {"env": env}})
    with patch.dict(os.environ, shell):
        probes = store_probes(config).items()
        found = [outcome_of(*each) for each in probes if not each[0].startswith("base model")]
    return {each.check.split()[0]: (each.result, each.detail) for each in found}


def test_the_stores_are_tried_and_left_as_they_were(served):
    workspace = served.workspace
    env = {name: os.environ[name] for name in ("MLFLOW_TRACKING_URI", "RADSUM_WORKSPACE")}
    workspace.write("reports/zqxpatient.txt", b"")
    found = check(f"{workspace.location}/reports/", env | {"RADSUM_LEDGER": workspace.location})
    results = {name: result for name, (result, _) in found.items()}
    assert results == dict.fromkeys(("input", "workspace", "ledger", "MLflow"), "ok")
    assert "zqxpatient" not in str(found)
    assert workspace.list("") == ["reports/zqxpatient.txt"]
    assert served.client.get_experiment_by_name("radsum") is None

    found = check("s3://absent/", env, MLFLOW_TRACKING_PASSWORD="wrong")
    assert (found["input"][0], found["MLflow"][0]) == ("failed", "failed")
    assert "NoSuchBucket" in found["input"][1]
    assert "sign-in failed" in found["MLflow"][1]
