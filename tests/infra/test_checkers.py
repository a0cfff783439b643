import json
import re
from pathlib import Path

import pytest
import yaml

REPOSITORY = Path(__file__).parents[2]
COMPOSE_SECRETS = (
    "POSTGRES_PASSWORD",
    "S3_ACCESS_KEY",
    "S3_SECRET_KEY",
    "MLFLOW_ADMIN_PASSWORD",
    "MLFLOW_SECRET_KEY",
)


@pytest.fixture(scope="module")
def example(island):
    island.run("terraform", "init", "-backend=false", cwd="example")
    return "example"


def test_terraform_validate_has_no_warning(island, example):
    found = json.loads(island.run("terraform", "validate", "-json", cwd=example))
    assert found["diagnostics"] == []


def test_terraform_test(island, example):
    assert re.search(r"[1-9]\d* passed, 0 failed", island.run("terraform", "test", cwd=example))


def test_terraform_is_formatted(island):
    assert island.run("terraform", "fmt", "-check", "-diff", "-recursive") == ""


def test_tflint(island):
    config = f"--config={island.folder / '.tflint.hcl'}"
    for folder in ("example", "modules"):
        assert island.run("tflint", "--recursive", config, cwd=folder) == ""


def test_checkov_passes_and_each_skip_has_its_reason(island):
    options = ("--framework=terraform", "--skip-download", "--output=json")
    done = island.attempt("checkov", f"--directory={REPOSITORY / 'infra/terraform'}", *options)
    found = json.loads(done.stdout)
    results = found["results"]
    assert [(each["check_id"], each["resource"]) for each in results["failed_checks"]] == []
    assert found["summary"]["parsing_errors"] == 0
    assert found["summary"]["passed"] > 150
    assert "Failed to run check" not in done.stderr
    for file in island.folder.glob("modules/*/*.tf"):
        for skip in re.findall(r"#checkov:skip=.*", file.read_text()):
            assert re.fullmatch(r"#checkov:skip=\w+:.{20,}\.", skip)


def test_kubeflow_is_installed_without_its_cache_and_safe_from_eviction(island, tmp_path):
    """On stand-ins that have the names of Kubeflow's own manifests."""
    kept = {"mysql", "metadata-grpc-deployment", "ml-pipeline", "seaweedfs"}
    stopped = {"cache-deployer-deployment", "cache-server"}
    spec = {"replicas": 1, "template": {"metadata": {"labels": {"app": "it"}}}}
    manifests = [
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}
        for name in (*kept, *stopped, "ml-pipeline-ui")
    ]
    config = {"metadata": {"name": "pipeline-install-config"}, "data": {"appName": "pipeline"}}
    manifests.append({"apiVersion": "v1", "kind": "ConfigMap"} | config)
    (tmp_path / "kubeflow.yaml").write_text(yaml.safe_dump_all(manifests))
    ours = (island.folder / "modules/kubeflow/kustomization.yaml").read_text()
    (tmp_path / "kustomization.yaml").write_text(re.sub(r"https://\S+", "kubeflow.yaml", ours))

    built = yaml.safe_load_all(island.run("kubectl", "kustomize", tmp_path))
    found = {each["metadata"]["name"]: each.get("spec") or each["data"] for each in built}
    stays = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}
    assert json.loads(found.pop("pipeline-install-config")["DRIVER_POD_ANNOTATIONS"]) == stays
    assert {name for name, spec in found.items() if not spec["replicas"]} == stopped
    pods = {name: spec["template"]["metadata"] for name, spec in found.items()}
    assert {name for name, pod in pods.items() if pod.get("annotations") == stays} == kept


def test_compose_starts_only_with_every_secret_and_only_on_loopback(island):
    config = (
        "docker-compose",
        f"--file={REPOSITORY / 'mlflow/compose.yaml'}",
        "config",
        "--format=json",
    )
    secrets = dict.fromkeys(COMPOSE_SECRETS, "set")
    services = json.loads(island.run(*config, env=secrets))["services"].values()
    assert {port["host_ip"] for each in services for port in each.get("ports", ())} == {"127.0.0.1"}
    for name in secrets:
        refused = island.attempt(*config, env=secrets | {name: ""})
        assert refused.returncode
        assert name in refused.stderr
