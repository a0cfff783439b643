"""`radsum run`."""

import signal
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ... import api
from ...evaluation.results import HEADLINE, LABELS, SERVED
from ...evaluation.summary import EvaluationSummary
from ...progress import clock
from ...registry.refs import Outcome
from ...runs.config.presets import PRESETS
from ..output import json_option, print_json, print_table
from ..pairs import parse_pairs, parse_sets

if TYPE_CHECKING:
    from ...runs.config.settings import RunSettings
    from ...runs.result import RunResult

_BASELINES = {"nearest": "nearest training report", "constant": "commonest impression"}


@click.command()
@click.argument("config", required=False, metavar="[CONFIG.yaml]")
@click.option("--source", multiple=True, metavar="NAME=PATH", help="A source's reports.")
@click.option("--test", multiple=True, metavar="NAME=PATH", help="That source's own test set.")
@click.option("--corpus", multiple=True, metavar="PATH", help="Unlabelled text to pretrain on.")
@click.option("--preset", metavar="NAME", help=f"One of {', '.join(PRESETS)}.")
@click.option("--set", "sets", multiple=True, metavar="KEY=VALUE", help="summarizer.epochs=3")
@click.option("--sample", is_flag=True, help="Train on the bundled synthetic reports.")
@click.option("--dry-run", is_flag=True, help="Say what would be trained or reused, and stop.")
@json_option
def run(
    config: str | None,
    source: Sequence[str],
    test: Sequence[str],
    corpus: Sequence[str],
    preset: str | None,
    sets: Sequence[str],
    sample: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Train the models, and promote them if they pass the gate.

    Steps whose inputs have not changed are reused. Options win over the config, and the config
    over the preset. --source, --test, --corpus and --set may be repeated.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sources = parse_pairs("--source", "NAME=PATH", source)
    tests = parse_pairs("--test", "NAME=PATH", test)
    arguments = config, sources, tests, corpus, preset, parse_sets(sets), sample
    with api.checked_settings(*arguments) as settings:
        (_plan if dry_run else _run)(settings, as_json)


def _run(settings: "RunSettings", as_json: bool) -> None:
    from ...pipelines.local import run_locally

    (print_json if as_json else _print_result)(run_locally(settings))


def _plan(settings: "RunSettings", as_json: bool) -> None:
    from ...pipelines.dry_run import dry_run

    plan = dry_run(settings)
    if as_json:
        print_json(plan)
    elif not plan.steps:
        click.echo(f"Nothing would be trained. {plan.retrain_reason}")
    else:
        rows = [
            [each.step, each.action, clock(each.seconds) if each.seconds else "", each.why]
            for each in plan.steps
        ]
        title = f"What this run would do. {plan.retrain_reason}".strip()
        print_table(title, ["Step", "Action", "Time", "Why"], rows)
        click.echo(f"It would take roughly {max(1, round(plan.seconds / 60))} min on this machine.")


def _print_result(result: "RunResult") -> None:
    click.echo(err=True)
    if not (result.evaluation and result.outcome):
        click.echo(f"Nothing was trained. {result.retrain_reason}")
        return
    outcome = result.outcome
    if result.notes:
        click.echo("\n".join(["Training", *(f"  {note}" for note in result.notes), ""]))
    _print_scores(result.evaluation, outcome.candidate.version)
    click.secho(f"Verdict: {outcome.decision}. {outcome.reason}", bold=True)
    for check in outcome.verdict.failures:
        click.echo(f"  failed {check.name}: {check.detail}")
    for note in outcome.verdict.notes:
        click.echo(f"  note: {note}")
    click.echo("\nNext:")
    commands = _next_commands(outcome)
    for command, purpose in commands.items():
        click.echo(f"  {command.ljust(max(map(len, commands)))}  # {purpose}")


def _print_scores(evaluation: EvaluationSummary, version: int) -> None:
    systems = {SERVED: f"version {version}"} | _BASELINES
    rows = [
        [title, *map(scores.get, HEADLINE)]
        for system, title in systems.items()
        if (scores := evaluation.scores.get(system))
    ]
    columns = ["", *(LABELS[metric] for metric in HEADLINE)]
    print_table(f"Scores on {evaluation.reports} test reports", columns, rows)


def _next_commands(outcome: Outcome) -> dict[str, str]:
    version = outcome.candidate.version
    if outcome.champion == outcome.candidate:
        commands = {"radsum summarize REPORTS": "draft impressions with the champion"}
    else:
        commands = {f"radsum summarize REPORTS --model {version}": "see what this version writes"}
    if outcome.decision == "challenger":
        commands[f"radsum promote {version} --reason TEXT"] = "approve it"
    return commands | {
        "radsum models": "list the versions",
        "radsum ui": "open the run and its evaluation report",
    }


COMMANDS: list[click.Command] = [run]
