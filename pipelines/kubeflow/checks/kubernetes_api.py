"""Checks what a run needs of Kubernetes, as the user of kubectl's current context."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from kubernetes import client
from kubernetes import config as kubeconfig
from urllib3.exceptions import HTTPError

from ....errors import RadsumError
from ....runs.config.layers import Config
from ....runs.parts.trainjob import GROUP, ForbiddenError, TrainJob
from ..compile import STEPS
from ..pods import trainjob_template
from .outcome import NotTriedError, Probe

# A verb, a group, a resource and a name. Kubeflow's driver and launcher read the first two, and
# Argo reports each step's result with the others.
_RUN_NEEDS = (
    ("get", "", "configmaps", "kfp-launcher"),
    ("get", "", "secrets", "mlpipeline-minio-artifact"),
    ("create", "argoproj.io", "workflowtaskresults", ""),
    ("patch", "argoproj.io", "workflowtaskresults", ""),
)
_TRAINJOB_NEEDS = tuple((verb, GROUP, "trainjobs", "") for verb in ("create", "get", "delete"))


def kubernetes_probes(config: Config) -> dict[str, Probe]:
    checks = {
        "account's permissions": _check_account,
        "secrets and volumes": _check_references,
        **({"trainer runtime": _check_runtime} if _uses_trainer(config) else {}),
    }
    return {name: partial(_on_kubernetes, check, config) for name, check in checks.items()}


def _uses_trainer(config: Config) -> bool:
    return config.pretrain.enabled is not False and config.pretrain.nodes > 1


def _on_kubernetes(check: Callable[[Config, Any, str], str], config: Config) -> str:
    settings, namespace = client.Configuration(), config.cluster.namespace or "kubeflow"
    try:
        if "KUBERNETES_SERVICE_HOST" in os.environ and "KUBECONFIG" not in os.environ:
            kubeconfig.load_incluster_config(settings)
        else:
            kubeconfig.load_kube_config(
                os.environ.get("KUBECONFIG"), client_configuration=settings, persist_config=False
            )
    except kubeconfig.ConfigException:
        raise NotTriedError("This machine has no kubeconfig for the cluster.") from None
    settings.retries = 0
    where = f"Kubernetes at {settings.host}"
    try:
        return f"{check(config, client.ApiClient(settings), namespace)} ({where})"
    except HTTPError:
        raise NotTriedError(f"{where}, kubectl's current context, does not answer.") from None
    except (client.ApiException, ForbiddenError) as error:
        if (status := getattr(error, "status", 403)) in (401, 403):
            raise NotTriedError(f"{where} doesn't let you look. Ask its administrator.") from None
        raise RadsumError(f"{where} answered HTTP {status}.") from None


def _check_account(config: Config, api: Any, namespace: str) -> str:
    account = config.cluster.service_account
    for name in filter(None, (account, config.cluster.trainer.service_account)):
        if not _read(client.CoreV1Api(api).read_namespaced_service_account, name, namespace):
            raise RadsumError(f"Create the service account {name} in the namespace {namespace}.")
    if not account:
        raise NotTriedError("cluster.service_account is not set, so Kubeflow chooses the account.")

    def allowed(verb: str, group: str, resource: str, name: str) -> bool:
        request = {"verb": verb, "group": group, "resource": resource, "name": name}
        spec = {
            "user": f"system:serviceaccount:{namespace}:{account}",
            "groups": ["system:serviceaccounts", f"system:serviceaccounts:{namespace}"],
            "resourceAttributes": request | {"namespace": namespace},
        }
        review = client.AuthorizationV1Api(api).create_namespaced_local_subject_access_review
        return bool(review(namespace, {"spec": spec}).status.allowed)

    needs = _RUN_NEEDS + (_TRAINJOB_NEEDS if _uses_trainer(config) else ())
    if lacking := [f"{need[0]} {need[2]}" for need in needs if not allowed(*need)]:
        raise RadsumError(f"Let {account} {', '.join(lacking)} in the namespace {namespace}.")
    return f"{account} exists, and may do all that a run needs."


def _check_references(config: Config, api: Any, namespace: str) -> str:
    """A pod that names a missing one waits for ever, instead of failing."""
    cluster, core = config.cluster, client.CoreV1Api(api)
    pods = [cluster.pod(step) for step in STEPS]
    keys = {key for pod in pods for key in pod.secrets.values()}
    keys |= {cluster.webhook.secret} if cluster.webhook else set()
    claims = {claim for pod in pods for claim in pod.volumes.values()}
    secrets = {
        name: _read(core.read_namespaced_secret, name, namespace)
        for name in {*cluster.image_pull_secrets, *(each.name for each in keys)}
    }
    missing = [f"the Secret {name}" for name, secret in secrets.items() if not secret]
    missing += [
        f"the key {each.key} of the Secret {each.name}"
        for each in keys
        if (secret := secrets[each.name]) and each.key not in (secret.data or {})
    ]
    missing += [
        f"the PersistentVolumeClaim {claim}"
        for claim in claims
        if not _read(core.read_namespaced_persistent_volume_claim, claim, namespace)
    ]
    if missing:
        raise RadsumError(f"In the namespace {namespace}, create {', '.join(sorted(missing))}.")
    return f"Each of the {len(secrets) + len(claims)} that the settings name exists."


def _check_runtime(config: Config, api: Any, namespace: str) -> str:
    if not config.cluster.image:
        raise NotTriedError("It needs settings that compile.")
    trainjob = TrainJob(f"{config.cluster.name}-check", namespace, api)
    template = trainjob_template(config.cluster, config)
    trainjob.create(template, config.pretrain.nodes, "check", dry_run="All")
    return f"Kubeflow Trainer accepts the job, with the runtime {config.cluster.trainer.runtime}."


def _read(method: Callable[[str, str], Any], name: str, namespace: str) -> Any:
    try:
        return method(name, namespace)
    except client.ApiException as error:
        if error.status != 404:
            raise
    return None
