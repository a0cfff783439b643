"""`radsum cluster check`, `compile`, `submit` and `schedule`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...errors import InputError, RadsumError
from ...progress import say
from ...runs.config.presets import PRESETS, SAMPLE_PRESET
from ..output import json_option, print_json, print_table
from ..pairs import parse_pairs, parse_sets

if TYPE_CHECKING:
    from ...runs.config.layers import Config

_SETTINGS = (
    click.argument("configs", nargs=-1, metavar="[CONFIG.yaml]..."),
    click.option("--image", metavar="REF", help="The image that the steps run in."),
    click.option("--endpoint", metavar="URL", help="Kubeflow Pipelines' address."),
    click.option("--namespace", metavar="NAME", help="Your namespace, on a shared Kubeflow."),
    click.option("--source", multiple=True, metavar="NAME=PATH", help="A source's reports."),
    click.option("--preset", metavar="NAME", help=f"One of {', '.join(PRESETS)}."),
    click.option("--set", "sets", multiple=True, metavar="KEY=VALUE", help="pretrain.nodes=2"),
    click.option("--sample", is_flag=True, help="Train on the image's synthetic reports."),
)


def _settings_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SETTINGS):
        command = option(command)
    return command


def _config(
    configs: Sequence[str],
    source: Sequence[str],
    preset: str | None,
    sets: Sequence[str],
    sample: bool,
    **cluster: str | None,
) -> "Config":
    from ...pipelines.kubeflow.compile import sample_in_image
    from ...runs.config.cluster import CLUSTER_DEFAULTS
    from ...runs.config.layers import (
        Layer,
        build_config,
        config_layer,
        override_layer,
        preset_layer,
    )

    layers = [Layer("defaults", CLUSTER_DEFAULTS)]
    if sample:
        layers += [preset_layer(SAMPLE_PRESET), override_layer("data.sources", sample_in_image())]
    if preset is not None:
        layers.append(preset_layer(preset))
    layers += [config_layer(Path(config)) for config in configs]
    if sources := parse_pairs("--source", "NAME=PATH", source):
        layers.append(Layer("--source", {"data": {"sources": sources}}))
    for key, value in cluster.items():
        if value is not None:
            layers.append(Layer(f"--{key}", {"cluster": {key: value}}))
    layers += [override_layer(key, value) for key, value in parse_sets(sets).items()]
    return build_config(layers)


@click.group()
def cluster() -> None:
    """Run the pipeline on Kubeflow.

    These commands take the config of `radsum run`, with a `cluster:` section. Of several
    configs, the later wins.
    """


@cluster.command()
@_settings_options
@click.option(
    "--timeout",
    default=15.0,
    type=click.FloatRange(0, 3600, min_open=True),
    show_default=True,
    help="Seconds to wait for an answer.",
)
@json_option
def check(timeout: float, as_json: bool, **options: Any) -> None:
    """Try what a run needs, and say what to fix. No run is started."""
    from ...pipelines.kubeflow.checks.run import check_cluster

    outcomes = check_cluster(_config(**options), timeout)
    if as_json:
        print_json(outcomes)
    else:
        rows = [(each.check, each.result, each.detail) for each in outcomes]
        print_table("", ("check", "result", "detail"), rows)
    if failed := [each.check for each in outcomes if each.result == "failed"]:
        raise RadsumError(f"These checks failed: {', '.join(failed)}.")


@cluster.command("compile")
@_settings_options
@click.option("--output", "-o", required=True, metavar="FILE", help="Where to write; - is stdout.")
@click.option("--component", metavar="STEP", help="Only this step, for another pipeline to load.")
def compile_(output: str, component: str | None, **options: Any) -> None:
    """Write the DAG, with each step's pod, as a Kubeflow pipeline. No service is reached."""
    from ...pipelines.kubeflow.compile import compile_component, compile_pipeline, obstacles

    config = _config(**options)
    where = config.cluster
    if component is not None:
        spec = compile_component(where, component)
    else:
        settings = config.for_run() if config.data.sources else None
        spec = compile_pipeline(where, settings)
        for obstacle in obstacles(where, settings):
            say(f"Warning: {obstacle}")
        if not settings:
            say("No reports are named: each run needs a config, as JSON, in its `settings`.")
        if where.service_account:
            say(f"The file can't name an account: start its runs as {where.service_account}.")
    try:
        with click.open_file(output, "wb") as file:
            file.write(spec)
    except OSError as error:
        raise InputError(f"{output}: {error.strerror}.") from None


@cluster.command()
@_settings_options
@click.option("--wait", "waits", is_flag=True, help="Wait for the run, and exit 1 if it fails.")
@json_option
def submit(waits: bool, as_json: bool, **options: Any) -> None:
    """Upload the pipeline as a version, and run it once."""
    from ...pipelines.kubeflow.client import Kubeflow
    from ...pipelines.kubeflow.submit import submit, wait

    config = _config(**options)
    kubeflow = Kubeflow(config.cluster)
    run = submit(kubeflow, config.for_run())
    if waits:
        say(f"Waiting for {run.url}. Ctrl-C leaves it running.")
        run = wait(kubeflow, run)
    if as_json:
        print_json(run)
    else:
        click.echo(f"Run {run.run_id}: {run.state.lower()}. {run.url}")
    if run.state in ("FAILED", "CANCELED"):
        raise RadsumError(f"The run ended as {run.state.lower()}. Its steps' logs say why.")


@cluster.command()
@_settings_options
@click.option("--cron", metavar="WHEN", help='Create or update it: "0 2 * * 0" is Sundays, 02:00.')
@click.option("--list", "lists", is_flag=True, help="Show it.")
@click.option("--remove", is_flag=True, help="Remove it. A run in progress goes on.")
@json_option
def schedule(cron: str | None, lists: bool, remove: bool, as_json: bool, **options: Any) -> None:
    """Keep one recurring run.

    It never overlaps itself, and reads the reports afresh.
    """
    if (cron is not None) + lists + remove != 1:
        raise InputError("Give one of --cron WHEN, --list and --remove.")
    from ...pipelines.kubeflow.client import Kubeflow
    from ...pipelines.kubeflow.schedule import list_schedules, remove_schedules, set_schedule

    config = _config(**options)
    kubeflow = Kubeflow(config.cluster)
    if cron is not None:
        schedules = [set_schedule(kubeflow, config.for_run(), cron)]
    else:
        schedules = remove_schedules(kubeflow) if remove else list_schedules(kubeflow)
    if as_json:
        print_json(schedules)
    elif not schedules:
        say(f"There is no schedule named {kubeflow.cluster.name}.")
    else:
        rows = [
            (
                each.name,
                each.cron,
                "removed" if remove else "on" if each.enabled else "off",
                each.url,
            )
            for each in schedules
        ]
        print_table("", ("name", "cron", "state", "page"), rows)


COMMANDS: list[click.Command] = [cluster]
