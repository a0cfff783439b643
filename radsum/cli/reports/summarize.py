"""`radsum summarize`."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click

from ... import api
from ...data.settings import ReadSettings
from ...drafting import RECORD_DAYS, read_with_columns
from ...errors import InputError
from ...progress import say
from ...registry.refs import CHAMPION
from ...report import Report, Unreadable
from ..output import print_json
from .data import read_options


def record_options(command: Callable[..., None]) -> Callable[..., Any]:
    command = click.option(
        "--record-days",
        type=click.IntRange(1, 36_500),
        default=RECORD_DAYS,
        show_default=True,
        envvar="RADSUM_RECORD_DAYS",
        show_envvar=True,
        help="How long the record keeps a draft's text.",
    )(command)
    return click.option("--record", is_flag=True, help="Keep each draft in the workspace.")(command)


@click.command()
@click.argument("path")
@click.option("--model", default=CHAMPION, show_default=True, metavar="ALIAS|VERSION")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.csv",
    help="Write a table, not JSON Lines.",
)
@click.option("--keep", multiple=True, metavar="COLUMN", help="Copy it into the table. Repeatable.")
@record_options
@read_options
def summarize(
    path: str,
    model: str,
    output: Path | None,
    keep: Sequence[str],
    record: bool,
    record_days: int,
    read: ReadSettings,
) -> None:
    """Draft each report's impression, for a radiologist to sign.

    Prints JSON Lines in input order. A row that can't be drafted has an `error` in place of the
    impression, and one marked `control` is to be withheld. PATH may be - for standard input.
    """
    from .table import draft_table

    _check_output(path, output, keep)
    cells = deque[list[str]]()  # Of the reports that are being drafted.

    def reports() -> Iterator[Report | Unreadable]:
        for report, kept in read_with_columns(path, read, keep):
            cells.append(kept)
            yield report

    total = refused = 0
    first = list(islice(rest := reports(), 1))  # A bad path is found before the model is loaded.
    with ExitStack() as stack:
        write = output and stack.enter_context(draft_table(output, keep))
        for row in api.load(model).draft(chain(first, rest), record_days if record else None):
            kept = cells.popleft()
            if write:
                write(row, kept)
            else:
                print_json(row)
            total += 1
            refused += "error" in row
    if refused:
        say(f"{refused} of {total} reports got no impression; see `error` in their rows.")
    if output:
        say(f"Wrote {output}.")


def _check_output(path: str, output: Path | None, keep: Sequence[str]) -> None:
    if keep and not output:
        raise InputError("--keep needs --output FILE.csv.")
    if output and output.suffix.lower() != ".csv":
        raise InputError("--output writes a table, so its name must end in .csv.")
    if output and output.resolve().is_relative_to(Path(path).expanduser().resolve()):
        raise InputError("--output must not be the input, or lie in its folder.")


COMMANDS: list[click.Command] = [summarize]
