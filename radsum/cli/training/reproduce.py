"""`radsum reproduce`."""

import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

import click

from ...errors import RadsumError
from ...failure import require_training_libraries
from ..output import json_option, print_json, print_table

if TYPE_CHECKING:
    from ...pipelines.reproduce import Reproduction

_SHOWN_FILES = 5


@click.command()
@click.argument("version", metavar="VERSION|ALIAS")
@click.option("--part", multiple=True, metavar="NAME", help="Only this one, such as predictor.")
@click.option("--ancestors", is_flag=True, help="Also the earlier parts that these started from.")
@json_option
def reproduce(version: str, part: Sequence[str], ancestors: bool, as_json: bool) -> None:
    """Train a version again from its record, and compare the digests.

    It uses the recorded settings and data snapshots, reuses no finished step, and registers
    nothing. It takes about as long as the run did. The exit code is 1 if a digest differs.
    """
    require_training_libraries()
    from ...pipelines import reproduce as reproducing
    from ...registry.models import resolve
    from ...registry.store import Store

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    store = Store.open(create=False)
    ref = resolve(store, version)
    with redirect_stdout(sys.stderr):  # DeepSpeed logs to stdout.
        result = reproducing.reproduce(store, ref, part, with_ancestors=ancestors)
    (print_json if as_json else _print)(result)
    if differing := sum(not each.matches for each in result.models):
        raise RadsumError(f"{differing} of {len(result.models)} digests differ from the record.")


def _print(result: "Reproduction") -> None:
    rows = [
        [m.name, m.version, m.recorded[:16], m.reproduced[:16], "same" if m.matches else "differs"]
        for m in result.models
    ]
    columns = ("Model", "Version", "Recorded", "Reproduced", "Result")
    print_table(f"Version {result.version}, computed again", columns, rows)
    for model in result.models:
        if not model.matches:
            files = model.differing_files
            more = f" and {len(files) - _SHOWN_FILES} more" if len(files) > _SHOWN_FILES else ""
            click.echo(f"{model.name} differs in {', '.join(files[:_SHOWN_FILES])}{more}.")
            unexplained = "Its code, libraries, hardware and inputs are as recorded."
            for line in model.differences or [unexplained]:
                click.echo(f"  {line}")
    if result.matches:
        click.echo("Every digest is the same as recorded.")


COMMANDS: list[click.Command] = [reproduce]
