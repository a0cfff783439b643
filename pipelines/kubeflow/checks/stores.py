"""Checks the reports, the workspace, the ledger, MLflow and the base models.

It uses the addresses that the pods are given, but this machine's own credentials.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import boto3
from huggingface_hub import HfApi
from huggingface_hub.errors import HfHubHTTPError

from ....data.locations import list_files
from ....errors import RadsumError
from ....registry.ledger import LEDGER
from ....registry.store import Store
from ....runs.config.cluster import Pod
from ....runs.config.layers import Config
from ....storage.workspace import FolderWorkspace, Workspace, named_by
from ....training.base_models.find import find_base_model
from ..compile import named_paths
from .outcome import NotTriedError, Probe

_SHARED = ("RADSUM_WORKSPACE", "RADSUM_LEDGER", "AWS_DEFAULT_REGION", "AWS_REGION")


def store_probes(config: Config) -> dict[str, Probe]:
    """Also puts the pods' addresses into this process's environment, where clients read them."""
    pod = config.cluster.pod("prepare")
    os.environ.update({name: pod.env[name] for name in _SHARED if name in pod.env})
    os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "0"
    os.environ["AWS_MAX_ATTEMPTS"] = "1"
    probes: dict[str, Probe] = {
        **{f"input {path}": partial(_check_input, pod, path) for path in named_paths(config)},
        "workspace": partial(_check_workspace, pod),
        **({"ledger": partial(_check_ledger, pod)} if "RADSUM_LEDGER" in pod.env else {}),
        "MLflow": partial(_check_mlflow, pod),
    }
    for name, revision in _base_models(config):
        check = f"base model {name}" + (f"@{revision}" if revision else "")
        probes[check] = partial(_check_base_model, pod, name, revision)
    return probes


def _address(pod: Pod, variable: str) -> str | None:
    """The pods' value, unless it works only inside the cluster: then this machine's own."""
    address = pod.env.get(variable)
    host = urlsplit(address or "").hostname or "localhost"
    is_internal = "svc" in host.split(".") or not (set(".:") & set(host) or host == "localhost")
    if not is_internal or "KUBERNETES_SERVICE_HOST" in os.environ:
        return address
    if variable not in os.environ:
        raise NotTriedError(
            f"Only the cluster reaches {host}. Forward its port, and set {variable} in this shell."
        )
    return os.environ[variable]


@contextmanager
def _using(pod: Pod, path: str) -> Iterator[None]:
    if not path.startswith("s3://"):
        if not Path(path).exists():
            raise NotTriedError(f"{path} is not on this machine, which can't see a pod's volumes.")
    elif not boto3.Session().get_credentials():
        raise NotTriedError("This shell has no AWS credentials.")
    elif endpoint := _address(pod, "AWS_ENDPOINT_URL"):
        os.environ["AWS_ENDPOINT_URL"] = endpoint
    try:
        yield
    except RadsumError as error:
        advice = "Check the address, and that this shell's AWS credentials may use it."
        raise RadsumError(f"{error} {advice}") if path.startswith("s3://") else error from None


def _check_input(pod: Pod, path: str) -> str:
    with _using(pod, path):
        return f"Files listed: {len(list_files(path))}. None was opened."


@contextmanager
def _opened(pod: Pod, variable: str) -> Iterator[Workspace]:
    if not pod.env.get(variable):
        raise NotTriedError(f"{variable} is not in cluster.defaults.env.")
    with _using(pod, pod.env[variable]):
        workspace = named_by(variable)
        assert workspace
        yield workspace


def _check_workspace(pod: Pod) -> str:
    key = f"checkpoints/check-{os.urandom(8).hex()}"  # Training may write and delete there.
    with _opened(pod, "RADSUM_WORKSPACE") as workspace:
        workspace.create_exclusive(key, b"")
        try:
            overwrites = workspace.create_exclusive(key, b"")
        finally:
            workspace.delete(key)
    if overwrites:
        raise RadsumError(
            f"{workspace.location} ignores If-None-Match, so two promotions could overwrite each "
            "other. Use a store that has conditional writes."
        )
    return f"An empty object was written to {workspace.location}, and deleted."


def _check_ledger(pod: Pod) -> str:
    with _opened(pod, "RADSUM_LEDGER") as ledger:
        entries = len(ledger.list(LEDGER))
    return f"Entries listed in {ledger.location}: {entries}. It may be locked, so none was written."


def _check_mlflow(pod: Pod) -> str:
    uri = _address(pod, "MLFLOW_TRACKING_URI") or ""
    if not uri.startswith(("http://", "https://")):
        raise NotTriedError("MLFLOW_TRACKING_URI in cluster.defaults.env names no server.")
    try:
        Store(uri, FolderWorkspace(Path())).client.search_registered_models(max_results=1)
    except RadsumError as error:
        sign_in = {"MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN"}
        only_pods_sign_in = sign_in & pod.secrets.keys() and not sign_in & os.environ.keys()
        if only_pods_sign_in and "sign-in failed" in str(error):
            raise NotTriedError(f"This shell has no password for it. {error}") from None
        raise
    return "It answers, and lets you search its registry."


def _base_models(config: Config) -> list[tuple[str, str | None]]:
    named = [(each.base_model, each.revision) for each in config.with_base_models()]
    bertscore = config.evaluation.bertscore
    return list(dict.fromkeys([*named, *[(bertscore.encoder, None)] * bertscore.enabled]))


def _check_base_model(pod: Pod, name: str, revision: str | None) -> str:
    """Reads the hub's list of its files, and downloads none."""
    if name.startswith("/"):
        with _using(pod, name):
            find_base_model(name)
        return "The folder has a config and safetensors weights."
    hub = HfApi(_address(pod, "HF_ENDPOINT"))
    try:
        model = hub.model_info(name, revision=revision)
    except (HfHubHTTPError, ValueError):
        raise RadsumError(
            f"The model hub at {hub.endpoint} doesn't offer it. Check its name and revision, or "
            "name a folder in one of cluster.defaults.volumes."
        ) from None
    except Exception as error:  # The hub's HTTP library has errors of its own.
        raise RadsumError(
            f"The model hub at {hub.endpoint} does not answer ({type(error).__name__}). Set "
            "HF_ENDPOINT to a mirror, or name a folder in one of cluster.defaults.volumes."
        ) from None
    if not any(file.rfilename.endswith(".safetensors") for file in model.siblings or ()):
        raise RadsumError("It has no safetensors weights. Convert it with `radsum convert`.")
    if (model.gated or model.private) and "HF_TOKEN" not in pod.secrets:
        raise RadsumError("It needs a sign-in. Name HF_TOKEN in cluster.defaults.secrets.")
    return f"The hub has it, with safetensors weights, at commit {model.sha}."
