"""Keeps one recurring run of the pipeline, which never overlaps itself."""

import re
from typing import Any

from ...errors import InputError, RadsumError
from ...runs.config.cluster import kubeflow_page
from ...runs.config.settings import RunSettings
from ...schema import Frozen
from .client import Kubeflow
from .submit import ENDED, find_experiment, upload

_FIELDS = {
    "minute": (range(60), ""),
    "hour": (range(24), ""),
    "day": (range(1, 32), ""),
    "month": (range(1, 13), "jan feb mar apr may jun jul aug sep oct nov dec"),
    "weekday": (range(7), "sun mon tue wed thu fri sat"),
}
_SHORTHANDS = ("@hourly", "@daily", "@weekly", "@monthly", "@yearly")
_TERM = re.compile(r"(?:[*?]|(\w+)(?:-(\w+))?)(?:/[1-9]\d*)?", re.ASCII)


class Schedule(Frozen):
    id: str
    name: str
    cron: str | None
    enabled: bool
    version_id: str | None
    url: str


def kubeflow_cron(cron: str) -> str:
    """Kubeflow's first field is the second, so it would run `0 2 * * 0` every hour, or refuse."""
    fields = cron.lower().split()
    if cron in _SHORTHANDS:
        return cron
    if len(fields) == len(_FIELDS) + 1 and fields[0] == "0":
        del fields[0]
    if len(fields) != len(_FIELDS):
        raise InputError(f"--cron {cron}: write five fields: {' '.join(_FIELDS)}.")
    for field, (name, (numbers, words)) in zip(fields, _FIELDS.items(), strict=True):
        known = {word: numbers[index] for index, word in enumerate(words.split())}
        known |= {text: number for number in numbers for text in (str(number), f"{number:02}")}
        for term in map(_TERM.fullmatch, field.split(",")):
            ends = [known.get(end, -1) for end in term.groups() if end] if term else [-1]
            if -1 in ends or ends != sorted(ends):
                raise InputError(f"--cron {cron}: a {name} is {numbers[0]} to {numbers[-1]}.")
    return " ".join(["0", *fields])


def set_schedule(kubeflow: Kubeflow, settings: RunSettings, cron: str) -> Schedule:
    """Kubeflow can't edit one. Its successor stays off until it is gone, so a failure part-way
    never leaves two on, and the same command finishes the work."""
    cron = kubeflow_cron(cron)
    body, service = upload(kubeflow, settings), kubeflow.schedules
    existing = _recurring_runs(kubeflow, body["experiment_id"])
    kept = next((each for each in existing if _is_same(each, body, cron)), None)
    if not kept or kept.status != "ENABLED":
        _require_idle(kubeflow, body["experiment_id"], kept)
    kept = kept or kubeflow.call(
        service.recurring_run_service_create_recurring_run,
        body
        | {
            "display_name": kubeflow.cluster.name,
            "description": _description(body),
            "trigger": {"cron_schedule": {"cron": cron}},
            "max_concurrency": 1,
            "no_catchup": True,
            "mode": "DISABLE",
        },
    )
    for each in existing:
        if each is not kept:
            _delete(kubeflow, each.recurring_run_id)
    kubeflow.call(service.recurring_run_service_enable_recurring_run, kept.recurring_run_id)
    return _shown(kubeflow, kept).model_copy(update={"enabled": True})


def list_schedules(kubeflow: Kubeflow) -> list[Schedule]:
    experiment = find_experiment(kubeflow)
    found = _recurring_runs(kubeflow, experiment.experiment_id) if experiment else []
    return [_shown(kubeflow, each) for each in found]


def remove_schedules(kubeflow: Kubeflow) -> list[Schedule]:
    schedules = list_schedules(kubeflow)
    for each in schedules:
        _delete(kubeflow, each.id)
    return schedules


def _recurring_runs(kubeflow: Kubeflow, experiment_id: str) -> list[Any]:
    search = kubeflow.schedules.recurring_run_service_list_recurring_runs
    found = kubeflow.every(search, "recurring_runs", experiment_id=experiment_id)
    return [each for each in found if each.display_name == kubeflow.cluster.name]


def _description(body: dict[str, Any]) -> str:
    """Kubeflow fills in an account where none was named, so what was asked for is kept here."""
    account = body.get("service_account", "the default account")
    return f"Kept by `radsum cluster schedule`. Runs as {account}."


def _is_same(recurring: Any, body: dict[str, Any], cron: str) -> bool:
    wanted = cron, body["pipeline_version_reference"]["pipeline_version_id"], _description(body)
    return (_cron(recurring), _version_id(recurring), recurring.description) == wanted


def _require_idle(kubeflow: Kubeflow, experiment_id: str, kept: Any) -> None:
    """A recurring run counts only its own runs, so a new one could start beside an older's."""
    own = (None, "", kept and kept.recurring_run_id)
    search = kubeflow.runs.run_service_list_runs
    for run in kubeflow.every(search, "runs", experiment_id=experiment_id):
        if run.recurring_run_id not in own and run.state not in ENDED:
            raise RadsumError(
                "The schedule is unchanged, because a scheduled run is still going. Wait for it "
                f"or terminate it: {kubeflow_page(kubeflow.ui, 'runs', run.run_id)}"
            )


def _delete(kubeflow: Kubeflow, identifier: str) -> None:
    """By default Kubeflow would also end a run in progress."""
    delete = kubeflow.schedules.recurring_run_service_delete_recurring_run
    kubeflow.call(delete, identifier, propagation_policy="ORPHAN")


def _cron(recurring: Any) -> str | None:
    schedule = recurring.trigger and recurring.trigger.cron_schedule
    return schedule.cron if schedule else None


def _version_id(recurring: Any) -> str | None:
    reference = recurring.pipeline_version_reference
    return reference.pipeline_version_id if reference else None


def _shown(kubeflow: Kubeflow, recurring: Any) -> Schedule:
    cron = _cron(recurring)
    return Schedule(
        id=recurring.recurring_run_id,
        name=recurring.display_name,
        cron=cron and cron.removeprefix("0 "),
        enabled=recurring.status == "ENABLED",
        version_id=_version_id(recurring),
        url=kubeflow_page(kubeflow.ui, "recurringrun", recurring.recurring_run_id),
    )
