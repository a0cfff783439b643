"""Turns the cluster settings into each task's pod, and into pretraining's Trainer job."""

import json
from typing import Any

from kfp import kubernetes
from kubernetes.utils import parse_quantity

from ...components.base import component
from ...components.choose_hardware import choose_hardware
from ...runs.config.cluster import (
    GPU_RESOURCE,
    KUBEFLOW_UI_VARIABLE,
    MLFLOW_UI_VARIABLE,
    WEBHOOK_EVENTS_VARIABLE,
    WEBHOOK_VARIABLE,
    ClusterSettings,
    Pod,
    StepName,
)
from ...runs.config.settings import RunSettings
from ...runs.parts.trainjob import NAMESPACE_VARIABLE, TEMPLATE_VARIABLE

_SHARED_MEMORY = ("shared-memory", "/dev/shm")
# Argo counts this from the first attempt's start. The default hour would end a long training.
_RETRY_WINDOW = "2160h"
_NODE = "node"  # Trainer's runtimes call both the job and its container so.


def configure_pod(
    cluster: ClusterSettings, settings: RunSettings | None, task: Any, step: StepName
) -> None:
    pod = cluster.pod(step)
    env = {"RADSUM_IMAGE": _image(cluster, pod)}
    if step == "pretrain" and settings and settings.pretrain.nodes > 1:
        # The nodes get the step's hardware, and this pod only starts and watches them.
        env[TEMPLATE_VARIABLE] = json.dumps(trainjob_template(cluster, settings))
        kubernetes.use_field_path_as_env(task, NAMESPACE_VARIABLE, "metadata.namespace")
        pod = cluster.defaults.under(_without_hardware(pod))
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

    _configure_container(cluster, pod, task, env)
    if pod.gpus and step != "promote":  # The gate's verdict is never reused.
        _claim_hardware_if_needed(cluster, pod, task, step)
    else:
        _claim_hardware(pod, task)


def _configure_container(
    cluster: ClusterSettings, pod: Pod, task: Any, env: dict[str, str]
) -> None:
    image = _image(cluster, pod)
    task.set_container_image(image)
    for name, value in (_environment(pod, image) | env | pod.env).items():
        task.set_env_variable(name, value)
    for name, secret in pod.secrets.items():
        kubernetes.use_secret_as_env(task, secret.name, {secret.key: name})
    if cluster.image_pull_secrets:
        kubernetes.set_image_pull_secrets(task, list(cluster.image_pull_secrets))
    kubernetes.set_security_context(task, run_as_non_root=True)
    if pod.retries:
        # The default policy retries either a failed step or a lost node, but not both.
        task.set_retry(pod.retries, "30s", backoff_max_duration=_RETRY_WINDOW, policy="Always")
    if pod.shared_memory:
        kubernetes.empty_dir_mount(task, *_SHARED_MEMORY, "Memory", pod.shared_memory)
    for path, claim in pod.volumes.items():
        kubernetes.mount_pvc(task, claim, path)
    for key, value in pod.annotations.items():
        kubernetes.add_pod_annotation(task, key, value)


def _claim_hardware(pod: Pod, task: Any) -> None:
    _request(task, pod.cpu, pod.memory, pod.gpus)
    for key, value in pod.node_selector.items():
        kubernetes.add_node_selector(task, key, value)
    for toleration in pod.tolerations:
        kubernetes.add_toleration(task, **toleration.model_dump())


def _claim_hardware_if_needed(
    cluster: ClusterSettings, pod: Pod, task: Any, step: StepName
) -> None:
    """Adds a task before the step, whose outputs Kubeflow's driver puts into the step's pod.

    Two branches joined by dsl.OneOf would depend on the state that the backend gives a finished
    sub-DAG, which is unreliable in a loop. A local run has no pods, and so has no such task.
    """
    idle = cluster.pod("choose_hardware").under(_without_hardware(pod))
    named = component(choose_hardware.python_func)
    named.name = named.component_spec.name = f"choose-hardware-for-{step}"
    choice = named(step=step, busy=_hardware(pod), idle=_hardware(idle), **task.inputs)
    _configure_container(cluster, idle, choice.set_caching_options(False), {})
    _claim_hardware(idle, choice)

    chosen = choice.outputs
    _request(task, chosen["cpu"], chosen["memory"], chosen["gpus"])
    kubernetes.add_node_selector_json(task, chosen["node_selector"])
    kubernetes.add_toleration_json(task, chosen["tolerations"])


def _request(task: Any, cpu: Any, memory: Any, gpus: Any) -> None:
    task.set_cpu_request(cpu).set_cpu_limit(cpu)
    task.set_memory_request(memory).set_memory_limit(memory)
    if gpus:
        task.set_accelerator_type(GPU_RESOURCE).set_accelerator_limit(gpus)


def _hardware(pod: Pod) -> dict[str, Any]:
    # Kubeflow's driver reads a quantity only from a string.
    fields = {"cpu", "memory", "node_selector", "tolerations"}
    return pod.model_dump(mode="json", include=fields, exclude_none=True) | {"gpus": str(pod.gpus)}


def _without_hardware(pod: Pod) -> Pod:
    access = pod.model_dump(include={"env", "secrets", "volumes", "retries", "annotations"})
    return Pod(gpus=0, **access)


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


def trainjob_template(cluster: ClusterSettings, settings: RunSettings) -> dict[str, Any]:
    """All but the command and the number of nodes, which the step adds."""
    pod = cluster.pod("pretrain")
    image, processes = _image(cluster, pod), settings.pretrain.processes or pod.gpus or 1
    env = _environment(pod, image, processes)
    variables: list[object] = [{"name": name, "value": value} for name, value in env.items()]
    variables += [
        {"name": name, "valueFrom": {"secretKeyRef": secret.model_dump()}}
        for name, secret in pod.secrets.items()
    ]
    limits = {"cpu": pod.cpu, "memory": pod.memory} | (
        {GPU_RESOURCE: str(pod.gpus)} if pod.gpus else {}
    )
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
