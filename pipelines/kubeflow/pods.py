"""Turns the cluster settings into each task's pod, and into pretraining's Trainer job."""

import json
from typing import Any

from kfp import kubernetes
from kubernetes.utils import parse_quantity

from ...runs.cluster_settings import (
    KUBEFLOW_UI_VARIABLE,
    MLFLOW_UI_VARIABLE,
    WEBHOOK_EVENTS_VARIABLE,
    WEBHOOK_VARIABLE,
    ClusterSettings,
    Pod,
    StepName,
)
from ...runs.settings import RunSettings
from ...runs.trainjob import NAMESPACE_VARIABLE, TEMPLATE_VARIABLE

_GPU = "nvidia.com/gpu"
_SHARED_MEMORY = ("shared-memory", "/dev/shm")
# Argo counts this from the first attempt's start. The default hour would end a long training.
_RETRY_WINDOW = "2160h"
_NODE = "node"  # Trainer's runtimes call both the job and its container so.


def place(
    cluster: ClusterSettings, settings: RunSettings | None, task: Any, step: StepName
) -> None:
    pod = cluster.pod(step)
    image = _image(cluster, pod)
    env = {}
    if step == "pretrain" and settings and settings.pretrain.nodes > 1:
        # The nodes get the step's hardware, and this pod only starts and watches them.
        processes = settings.pretrain.processes or pod.gpus or 1
        env[TEMPLATE_VARIABLE] = json.dumps(_trainjob_spec(cluster, pod, processes))
        kubernetes.use_field_path_as_env(task, NAMESPACE_VARIABLE, "metadata.namespace")
        access = pod.model_dump(include={"env", "secrets", "volumes", "retries", "annotations"})
        pod = cluster.defaults.under(Pod(gpus=0, **access))
    if step in ("start", "finish"):
        env |= _links(cluster, pod)
    if step == "finish":
        env[WEBHOOK_EVENTS_VARIABLE] = (
            ",".join(cluster.webhook.events) if cluster.webhook else "none"
        )
    if step == "finish" and cluster.webhook:
        # Optional, because a pod that lacks a Secret never starts, and the run would never end.
        secret = cluster.webhook.secret
        kubernetes.use_secret_as_env(task, secret.name, {secret.key: WEBHOOK_VARIABLE}, True)

    task.set_container_image(_image(cluster, pod))
    for name, value in (_environment(pod, image) | env).items():
        task.set_env_variable(name, value)
    for name, secret in pod.secrets.items():
        kubernetes.use_secret_as_env(task, secret.name, {secret.key: name})
    if cluster.image_pull_secrets:
        kubernetes.set_image_pull_secrets(task, list(cluster.image_pull_secrets))
    kubernetes.set_security_context(task, run_as_non_root=True)
    _give_resources(task, pod)


def _give_resources(task: Any, pod: Pod) -> None:
    task.set_cpu_request(pod.cpu).set_cpu_limit(pod.cpu)
    task.set_memory_request(pod.memory).set_memory_limit(pod.memory)
    if pod.gpus:
        task.set_accelerator_type(_GPU).set_accelerator_limit(pod.gpus)
    if pod.retries:
        # The default policy retries either a failed step or a lost node, but not both.
        task.set_retry(pod.retries, "30s", backoff_max_duration=_RETRY_WINDOW, policy="Always")
    if pod.shared_memory:
        kubernetes.empty_dir_mount(task, *_SHARED_MEMORY, "Memory", pod.shared_memory)
    for path, claim in pod.volumes.items():
        kubernetes.mount_pvc(task, claim, path)
    for key, value in pod.node_selector.items():
        kubernetes.add_node_selector(task, key, value)
    for toleration in pod.tolerations:
        kubernetes.add_toleration(task, **toleration.model_dump())
    for key, value in pod.annotations.items():
        kubernetes.add_pod_annotation(task, key, value)


def _image(cluster: ClusterSettings, pod: Pod) -> str:
    assert cluster.image
    return (pod.gpus and cluster.gpu_image) or cluster.image


def _environment(pod: Pod, image: str, processes: int = 1) -> dict[str, str]:
    # A pod sees all of its node's cores, and would start a thread for each.
    threads = max(1, int(parse_quantity(pod.cpu) / processes))
    return {"OMP_NUM_THREADS": str(threads), "RADSUM_IMAGE": image} | pod.env


def _links(cluster: ClusterSettings, pod: Pod) -> dict[str, str]:
    server = pod.env.get("MLFLOW_TRACKING_URI", "").rstrip("/")
    pages = {
        KUBEFLOW_UI_VARIABLE: cluster.kubeflow_ui or cluster.endpoint,
        MLFLOW_UI_VARIABLE: cluster.mlflow_ui or (server if server.startswith("http") else None),
    }
    return {name: page for name, page in pages.items() if page}


def _trainjob_spec(cluster: ClusterSettings, pod: Pod, processes: int) -> dict[str, Any]:
    """All but the command and the number of nodes, which the step adds."""
    image = _image(cluster, pod)
    env = _environment(pod, image, processes)
    variables: list[object] = [{"name": name, "value": value} for name, value in env.items()]
    variables += [
        {"name": name, "valueFrom": {"secretKeyRef": secret.model_dump()}}
        for name, secret in pod.secrets.items()
    ]
    limits = {"cpu": pod.cpu, "memory": pod.memory} | ({_GPU: str(pod.gpus)} if pod.gpus else {})
    job = {"name": _NODE, "template": {"spec": {"template": _node_template(cluster, pod)}}}
    return {
        "runtimeRef": {"name": cluster.trainer.runtime},
        "trainer": {
            "image": image,
            "env": variables,
            "numProcPerNode": processes,
            "resourcesPerNode": {"requests": limits, "limits": limits},
        },
        "runtimePatches": [
            {
                "manager": "radsum/pretrain",
                "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": [job]}}},
            }
        ],
    }


def _node_template(cluster: ClusterSettings, pod: Pod) -> dict[str, Any]:
    volumes: dict[str, dict[str, Any]] = {
        path: {"name": f"claim-{number}", "persistentVolumeClaim": {"claimName": claim}}
        for number, (path, claim) in enumerate(pod.volumes.items())
    }
    if pod.shared_memory:
        name, path = _SHARED_MEMORY
        memory = {"medium": "Memory", "sizeLimit": pod.shared_memory}
        volumes[path] = {"name": name, "emptyDir": memory}
    mounts = [{"name": volume["name"], "mountPath": path} for path, volume in volumes.items()]
    spec = {
        "serviceAccountName": cluster.trainer.service_account or cluster.service_account,
        "nodeSelector": pod.node_selector,
        "tolerations": [each.model_dump(exclude_none=True) for each in pod.tolerations],
        "imagePullSecrets": [{"name": name} for name in cluster.image_pull_secrets],
        "securityContext": {"runAsNonRoot": True},
        "volumes": list(volumes.values()),
        "containers": [{"name": _NODE, "volumeMounts": mounts}],
    }
    return {
        "metadata": {"annotations": pod.annotations},
        "spec": {key: value for key, value in spec.items() if value},
    }
