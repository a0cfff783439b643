"""Checks Kubeflow Pipelines: its address, the sign-in, and whether it accepts the run."""

from functools import partial

import yaml

from ....errors import RadsumError
from ....runs.config.layers import Config
from ....runs.config.settings import RunSettings
from ..client import Kubeflow
from ..compile import compile_pipeline
from ..schedule import remove_schedules
from ..submit import find_experiment, own_name, run_arguments
from .outcome import CheckResult, NotTriedError, outcome_of


def check_kubeflow(config: Config, seconds: float) -> list[CheckResult]:
    # No cluster.name has a space, so this is nobody's own experiment.
    trial = config.cluster.model_copy(update={"name": f"{config.cluster.name} check"})
    connect = partial(Kubeflow, trial, timeout=seconds, retries=0)

    def reach() -> str:
        find_experiment(connect())
        return f"Kubeflow at {trial.endpoint} answers, and lets you list experiments."

    def accept() -> str:
        if endpoint.result != "ok":
            raise NotTriedError("It needs the endpoint.")
        try:
            spec = compile_pipeline(config.cluster, config.for_run())
        except RadsumError:
            raise NotTriedError("It needs settings that compile.") from None
        return _offer(connect(), spec, config.for_run())

    endpoint = outcome_of("endpoint", reach)
    return [endpoint, outcome_of("pipeline and account", accept)]


def _offer(kubeflow: Kubeflow, spec: bytes, settings: RunSettings) -> str:
    """Kubeflow has no dry run, but validates a disabled schedule as it would a run."""
    experiments = kubeflow.experiments
    pipeline, platform = yaml.safe_load_all(spec)
    try:
        experiment = find_experiment(kubeflow) or kubeflow.call(
            experiments.experiment_service_create_experiment, own_name(kubeflow)
        )
        schedule = kubeflow.call(
            kubeflow.schedules.recurring_run_service_create_recurring_run,
            run_arguments(kubeflow, settings)
            | {
                "display_name": kubeflow.cluster.name,
                "experiment_id": experiment.experiment_id,
                "pipeline_spec": {"pipeline_spec": pipeline, "platform_spec": platform},
                "trigger": {"cron_schedule": {"cron": "@yearly"}},
                "max_concurrency": 1,
                "mode": "DISABLE",
            },
        )
    finally:
        # Found by name, so that what a lost answer or a killed check left is removed too.
        remove_schedules(kubeflow)
        if left := find_experiment(kubeflow):
            kubeflow.call(experiments.experiment_service_delete_experiment, left.experiment_id)
    return f"Kubeflow accepts the pipeline, to run as {schedule.service_account}."
