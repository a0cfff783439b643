"""`radsum runs`."""

from typing import TYPE_CHECKING

import click

from ...progress import clock, say
from ..output import json_option, print_json, print_table

if TYPE_CHECKING:
    from ...runs.listing import ListedRun


@click.command()
@click.option(
    "--limit", type=click.IntRange(1), default=20, show_default=True, help="The most runs to list."
)
@click.option("--all", "every", is_flag=True, help="List every run.")
@json_option
def runs(limit: int, every: bool, as_json: bool) -> None:
    """List the pipeline's runs, newest first, with how each ended and why."""
    from ...registry.store import Store
    from ...runs.listing import list_runs

    found = list_runs(Store.open(create=False), None if every else limit + 1)
    shown = found if every else found[:limit]
    if as_json:
        print_json(shown)
    elif shown:
        columns = ("Run", "Started (UTC)", "Duration", "Outcome", "Version", "Cause")
        print_table("", columns, map(_row, shown))
    else:
        say("There are no runs yet. `radsum run` starts one.")
    if len(shown) < len(found):
        say("There are older runs; raise --limit, or add --all.")


def _row(run: "ListedRun") -> tuple[object, ...]:
    from ...registry.ledger import one_line

    cause = one_line(f"In {run.step}. {run.cause}" if run.step else run.cause)
    duration = None if run.seconds is None else clock(run.seconds)
    started = f"{run.started:%Y-%m-%d %H:%M}"
    return run.run_id[:8], started, duration, run.outcome, run.version, cause


COMMANDS: list[click.Command] = [runs]
