"""The workloads, applied to a real Kubernetes API server. It has no nodes, so no pod starts."""

import base64
import json
import sys
from functools import partial
from pathlib import Path

import pytest
import yaml
from servers import wait_for

from radsum.runs.config.layers import build_config, config_layer

ROOT = "on_kubernetes"
KUBECONFIG = {
    "current-context": "it",
    "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
    "users": [{"name": "it", "user": {"token": "token"}}],
    "clusters": [
        {
            "name": "it",
            "cluster": {
                "server": "https://127.0.0.1:6443",
                "certificate-authority": "apiserver.crt",
            },
        }
    ],
}
API_SERVER = (
    *("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--cert-dir=."),
    *(
        "--bind-address=127.0.0.1",
        "--advertise-address=10.0.0.1",
        "--endpoint-reconciler-type=none",
    ),
    *("--authorization-mode=RBAC", "--token-auth-file=tokens", "--service-account-issuer=test"),
    *("--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key"),
)


@pytest.fixture(scope="module")
def kubectl(island):
    folder, own = island.folder / ROOT, ("kubectl", "--kubeconfig=kubeconfig")
    (folder / "kubeconfig").write_text(yaml.safe_dump(KUBECONFIG))
    (folder / "tokens").write_text("token,admin,1,system:masters\n")
    island.run("openssl", "genrsa", "-out", "accounts.key", cwd=ROOT)
    kubectl = partial(island.attempt, *own, cwd=ROOT)
    with island.running("etcd", cwd=ROOT), island.running(*API_SERVER, cwd=ROOT):
        island.run("terraform", "init", cwd=ROOT)
        wait_for(lambda: kubectl("get", "--raw=/readyz").stdout == "ok")
        kubectl("create", "namespace", "kubeflow")
        island.run("terraform", "apply", "-auto-approve", cwd=ROOT)
        yield kubectl


def get(kubectl, namespace, *what):
    return json.loads(kubectl("get", *what, f"--namespace={namespace}", "--output=json").stdout)


def pod_of(kubectl, namespace):
    [deployment] = get(kubectl, namespace, "deployments")["items"]
    return deployment["spec"]["template"]["spec"]


def secret(kubectl, namespace, name):
    data = get(kubectl, namespace, "secret", name)["data"]
    return {key: base64.b64decode(value).decode() for key, value in data.items()}


def test_a_second_apply_changes_nothing(island, kubectl):
    assert "No changes" in island.run("terraform", "plan", "-detailed-exitcode", cwd=ROOT)


@pytest.mark.parametrize("namespace", ["radsum-mlflow", "radsum-serve"])
def test_pods_meet_the_restricted_standard_which_is_enforced(kubectl, namespace):
    def admit(spec):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "it"}, "spec": spec}
        options = ("--dry-run=server", f"--namespace={namespace}", "--filename=-")
        return kubectl("create", *options, stdin=json.dumps(pod)).stderr

    spec = pod_of(kubectl, namespace)
    assert admit(spec) == ""
    resources = spec["containers"][0]["resources"]
    assert set(resources["requests"]) == set(resources["limits"]) == {"cpu", "memory"}
    assert "violates PodSecurity" in admit(spec | {"securityContext": {"runAsUser": 0}})


def test_only_named_clients_may_connect(kubectl):
    def clients(namespace):
        [policy] = get(kubectl, namespace, "networkpolicies")["items"]
        [rule] = policy["spec"]["ingress"]
        pods, *ranges = rule["from"]
        named = pods["namespaceSelector"]["matchExpressions"][0]["values"]
        return {*named, *(each["ipBlock"]["cidr"] for each in ranges)}

    assert clients("radsum-mlflow") == {"kubeflow", "radsum-serve", "radsum-mlflow"}
    assert clients("radsum-serve") == {"radsum-serve", "10.1.0.0/16"}
    services = get(kubectl, "", "services", "--all-namespaces")["items"]
    [outer] = [each["metadata"] for each in services if each["spec"]["type"] != "ClusterIP"]
    assert outer["annotations"]["service.beta.kubernetes.io/aws-load-balancer-internal"] == "true"


def test_an_auditor_reaches_mlflow_with_the_audit_password_alone(kubectl):
    def may(*request):
        auditor = ("--as=someone", "--as-group=radsum-audit", "--namespace=radsum-mlflow")
        return kubectl("auth", "can-i", *request, *auditor).stdout.strip() == "yes"

    assert may("create", "pods", "--subresource=portforward")
    assert not may("create", "pods", "--subresource=exec")
    secrets = ("audit", "promote", "environment")
    assert [name for name in secrets if may("get", f"secret/{name}")] == ["audit"]


def test_the_settings_are_valid_and_name_secrets_that_exist(island, kubectl, tmp_path):
    path = tmp_path / "cluster.yaml"
    path.write_text(island.outputs(ROOT)["settings"])
    settings = build_config([config_layer(path)]).cluster
    gpus = {step: settings.pod(step).gpus for step in ("pretrain", "train_router", "promote")}
    assert gpus == {"pretrain": 4, "train_router": 1, "promote": 0}

    account = get(kubectl, settings.namespace, "serviceaccount", settings.service_account)
    assert account["metadata"]["annotations"]["eks.amazonaws.com/role-arn"].endswith("/train")
    assert settings.pod("promote").env["AWS_ROLE_ARN"].endswith("/promote")
    server = secret(kubectl, "radsum-mlflow", "environment")
    for step, duty in (("prepare", "train"), ("promote", "promote")):
        assert {
            variable: secret(kubectl, settings.namespace, at.name)[at.key]
            for variable, at in settings.pod(step).secrets.items()
        } == {
            "MLFLOW_TRACKING_USERNAME": duty,
            "MLFLOW_TRACKING_PASSWORD": server[f"MLFLOW_{duty.upper()}_PASSWORD"],
        }


def test_cluster_check_finds_the_account_ready_and_says_what_another_lacks(island, kubectl):
    (island.folder / ROOT / "cluster.yaml").write_text(island.outputs(ROOT)["settings"])
    kubectl("create", "serviceaccount", "bare", "--namespace=kubeflow")

    def check(*options):
        command = (Path(sys.executable).with_name("radsum"), "cluster", "check", "cluster.yaml")
        env = {"KUBECONFIG": "kubeconfig", "HF_HUB_OFFLINE": "1"}
        done = island.attempt(*command, "--json", "--timeout=60", *options, cwd=ROOT, env=env)
        found = {
            each["check"]: (each["result"], each["detail"]) for each in json.loads(done.stdout)
        }
        return (
            found["account's permissions"],
            found["secrets and volumes"],
            found["trainer runtime"],
        )

    nodes = "--set=pretrain.nodes=2"
    account, references, runtime = check(nodes)
    assert (account[0], references[0]) == ("ok", "ok")
    assert runtime[1].endswith("Kubeflow Trainer is not installed.")

    account, references, _ = check(
        nodes,
        "--set=cluster.service_account=bare",
        "--set=cluster.webhook.secret={name: radsum-mlflow-train, key: url}",
        "--set=cluster.image_pull_secrets=[puller]",
        "--set=cluster.training.volumes={/models: models}",
    )
    assert account == (
        "failed",
        "Let bare get configmaps, get secrets, create workflowtaskresults, patch "
        "workflowtaskresults, create trainjobs, get trainjobs, delete trainjobs in the namespace "
        "kubeflow.",
    )
    assert references == (
        "failed",
        "In the namespace kubeflow, create the PersistentVolumeClaim models, the Secret puller, "
        "the key url of the Secret radsum-mlflow-train.",
    )


def test_the_servers_own_command_answers_its_probes_and_wants_its_token(island, kubectl):
    [container] = pod_of(kubectl, "radsum-serve")["containers"]
    secrets = secret(kubectl, "radsum-serve", container["envFrom"][0]["secretRef"]["name"])
    env = {each["name"]: each["value"] for each in container["env"]} | secrets
    nowhere = {"MLFLOW_TRACKING_URI": "http://127.0.0.1:1"}
    radsum, *arguments = container["command"]
    assert {"--record", "--record-days=30"} < set(arguments)

    def status(path, port, *headers):
        options = ("--silent", "--output", "/dev/null", "--write-out", "%{http_code}")
        headed = (word for header in headers for word in ("--header", header))
        return island.attempt("curl", *options, *headed, f"127.0.0.1:{port}{path}").stdout

    live, ready = (container[f"{kind}Probe"]["httpGet"] for kind in ("liveness", "readiness"))
    with island.running(Path(sys.executable).with_name(radsum), *arguments, env=env | nowhere):
        wait_for(lambda: status(live["path"], live["port"]) == "200")
        assert status(ready["path"], ready["port"]) == "503"  # There is no champion.
        token = f"authorization: Bearer {secrets['RADSUM_TOKEN']}"
        for host in ("radsum.radsum-serve.svc:8000", "radsum.hospital.test"):
            assert status("/metrics", live["port"], f"host: {host}") == "401"
            assert status("/metrics", live["port"], f"host: {host}", token) == "200"
