"""Compiles the DAG, or one of its components, for a cluster. It reaches no service."""

import importlib
import tempfile
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, get_args
from unittest.mock import patch

from kfp.compiler import Compiler
from kfp.dsl import PipelineTask

from ...components.base import component
from ...components.wire import encode
from ...data.preflight import input_paths
from ...data.sample.reports import sample_sources
from ...errors import InputError
from ...runs.config.cluster import TRAINED_BY, ClusterSettings, Pod, StepName
from ...runs.config.settings import RunSettings
from ..dag import build_pipeline
from .pods import configure_pod

STEPS: tuple[StepName, ...] = get_args(StepName)
_SAMPLES_IN_IMAGE = "/opt/radsum/samples"


def compile_pipeline(cluster: ClusterSettings, settings: RunSettings | None) -> bytes:
    """Without `settings`, each run is given them as the pipeline's parameter."""
    _require_image(cluster)
    if settings:
        _require_trainable(cluster, settings)
    # This guard of kfp's walks the call stack for every setting, which is most of the compile time.
    with patch.object(PipelineTask, "_ensure_container_spec_exists", lambda task: None):
        pipeline = build_pipeline(
            name=cluster.name,
            settings=encode(settings) if settings else None,
            configure_pod=partial(configure_pod, cluster, settings),
        )
    return _compiled(pipeline)


def compile_component(cluster: ClusterSettings, step: str) -> bytes:
    """With the image alone: kfp can't load a component that has variables."""
    if step not in STEPS:
        raise InputError(f"There is no component {step!r}. There are: {', '.join(STEPS)}.")
    declared = getattr(importlib.import_module(f"...components.{step}", __package__), step)
    return _compiled(component(declared.python_func, _require_image(cluster)))


def sample_in_image() -> dict[str, str]:
    return {
        name: f"{_SAMPLES_IN_IMAGE}/{Path(path).name}" for name, path in sample_sources().items()
    }


def obstacles(cluster: ClusterSettings, settings: RunSettings | None) -> list[str]:
    """What would make a run fail, because each pod starts with an empty disk."""
    pods = {step: cluster.pod(step) for step in STEPS}
    found = [
        f"Steps share nothing but MLflow and the workspace: set {name} in cluster.defaults.env."
        for name in ("MLFLOW_TRACKING_URI", "RADSUM_WORKSPACE")
        if not all(name in pod.env or name in pod.secrets for pod in pods.values())
    ]
    workspace = pods["start"].env.get("RADSUM_WORKSPACE")
    if workspace and not all(_reaches(pod, workspace) for pod in pods.values()):
        found.append("RADSUM_WORKSPACE must be s3://…, or lie in one of cluster.defaults.volumes.")
    if not settings:
        return found
    found += [
        f"{path}: no pod can read this. Use s3://…, or a path in one of cluster.defaults.volumes."
        for path in named_paths(settings)
        if not _reaches(pods["prepare"], path) and path not in sample_in_image().values()
    ]
    if settings.pretrain.nodes > 1 and not (
        cluster.service_account or cluster.trainer.service_account
    ):
        found.append("pretrain.nodes above 1 needs cluster.service_account, for the nodes.")
    return found


def named_paths(settings: RunSettings) -> list[str]:
    files = (settings.data.expectations, settings.reader.examples, settings.promotion.cases)
    return [*input_paths(settings.data), *filter(None, files)]


def _require_trainable(cluster: ClusterSettings, settings: RunSettings) -> None:
    """Finds now what would fail, or leave GPUs idle, only once they had all started."""
    for step, name in TRAINED_BY.items():
        section, gpus = getattr(settings, name), cluster.pod(step).gpus
        if step in ("pretrain", "search") and getattr(settings, step).enabled is False:
            continue
        if gpus and (section.processes or 0) > gpus:
            raise InputError(
                f"{name}.processes is {section.processes}, but {step} has {gpus} GPU(s)."
            )
        processes = (section.processes or gpus or 1) * getattr(section, "nodes", 1)
        if section.batch_size and section.batch_size < processes:
            raise InputError(
                f"{name}.batch_size is {section.batch_size}, too few for the {processes} processes "
                f"of {step}. Give the step fewer, or leave batch_size unset, to follow them."
            )


def _reaches(pod: Pod, path: str) -> bool:
    return path.startswith("s3://") or any(map(PurePosixPath(path).is_relative_to, pod.volumes))


def _require_image(cluster: ClusterSettings) -> str:
    if not cluster.image:
        raise InputError("Name the steps' image with --image or cluster.image.")
    return cluster.image


def _compiled(pipeline: Any) -> bytes:
    with tempfile.NamedTemporaryFile(suffix=".yaml") as file:
        Compiler().compile(pipeline, file.name)
        return Path(file.name).read_bytes()
