"""Runs every check, whatever became of the others."""

import threading
import time
from functools import partial

from ....errors import InputError
from ....runs.config.layers import Config
from ..compile import compile_pipeline, obstacles
from .kubeflow_api import check_kubeflow
from .kubernetes_api import kubernetes_probes
from .outcome import CheckResult, Probe, outcome_of
from .stores import store_probes

_PODS = CheckResult(
    check="pods",
    result="not tried",
    detail="Only a run shows whether its pods are scheduled, pull their images, and reach the "
    "stores and the model hub with their own credentials.",
)


def check_cluster(config: Config, seconds: float) -> list[CheckResult]:
    """Most checks run side by side, in threads that are abandoned after `seconds`."""
    settings = outcome_of("settings", partial(_check_settings, config))
    probes = kubernetes_probes(config) | store_probes(config)
    detail = f"No answer in {seconds:g} seconds. Check the address, and this machine's route to it."
    outcomes = {name: CheckResult(check=name, result="failed", detail=detail) for name in probes}

    def attempt(name: str, probe: Probe) -> None:
        outcomes[name] = outcome_of(name, probe)

    threads = [threading.Thread(target=attempt, args=item, daemon=True) for item in probes.items()]
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.start()
    kubeflow = check_kubeflow(config, seconds)  # Never abandoned, since it has to clean up.
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return [settings, *kubeflow, *outcomes.values(), _PODS]


def _check_settings(config: Config) -> str:
    settings = config.for_run()
    compile_pipeline(config.cluster, settings)
    if found := obstacles(config.cluster, settings):
        raise InputError("\n".join(found))
    return "The pipeline compiles, and names no path that its pods lack."
