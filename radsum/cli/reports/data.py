"""`radsum data`: convert, check and fetch reports."""

import functools
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Any, get_args

import click
from pydantic import ValidationError

from ...errors import InputError
from ...progress import say
from ..output import json_option, print_json, print_table

if TYPE_CHECKING:
    from ...data.settings import ReadSettings
    from ...monitoring.drift import Drift
    from ...report import Report, Unreadable
    from ...runs.check_data import DataCheck

_CONVERTED = ("id", "patient_id", "findings", "background", "impression", "addendum", "drafted_by")


def read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that say how to read reports, and passes them on as `read`."""

    @click.option("--column", "columns", multiple=True, metavar="FIELD=NAME", help="Map a column.")
    @click.option("--encoding", help="The files' encoding, such as cp1252.  [default: utf-8]")
    @click.option("--date-format", help="Such as %m/%d/%Y, where dates are not year first.")
    @click.option(
        "--heading", "headings", multiple=True, metavar="SECTION=NAME", help="Name your heading."
    )
    @click.option(
        "--status", "statuses", multiple=True, metavar="STATUS=WORD", help="Name your status."
    )
    @functools.wraps(command)
    def with_read(*args: Any, **options: Any) -> None:
        names = ("columns", "encoding", "date_format", "headings", "statuses")
        read = _read_settings({name: value for name in names if (value := options.pop(name))})
        command(*args, read=read, **options)

    return with_read


def _read_settings(given: dict[str, Any]) -> "ReadSettings":
    from ...data.settings import Column, ReadSettings, SectionName, StatusName

    columns = _pairs(given.get("columns", ()), "--column takes FIELD=NAME; FIELD", Column)
    named = {
        "columns": {field: names[-1] for field, names in columns.items()},
        "headings": _pairs(
            given.get("headings", ()), "--heading takes SECTION=NAME; SECTION", SectionName
        ),
        "statuses": _pairs(
            given.get("statuses", ()), "--status takes STATUS=WORD; STATUS", StatusName
        ),
    }
    try:
        return ReadSettings.model_validate(
            given | {key: each for key, each in named.items() if each}
        )
    except ValueError:
        raise InputError("--encoding is not a text encoding; try cp1252 or utf-16.") from None


def _pairs(given: Iterable[str], usage: str, choices: object) -> dict[str, list[str]]:
    pairs: dict[str, list[str]] = {}
    for key, _, name in (each.partition("=") for each in given):
        if key not in get_args(choices) or not name:
            raise InputError(f"{usage} is {', '.join(get_args(choices))}.")
        pairs.setdefault(key, []).append(name)
    return pairs


@click.group()
def data() -> None:
    """Convert, check and fetch reports."""


@data.command()
@click.argument("path")
@click.option("--all", "every_row", is_flag=True, help="Every revision, with its date and status.")
@read_options
def convert(path: str, every_row: bool, read: "ReadSettings") -> None:
    """Print the reports in PATH as JSON Lines.

    PATH is a file, a folder, - or s3://. A row that can't be read is named on stderr, and the exit
    code is then 2.
    """
    from ...data.dataset import report_fields
    from ...data.readers import read_reports
    from ...data.reading import ReadLog
    from ...report import Report
    from .understanding import notices

    lost, reading = 0, ReadLog(read)
    items = read_reports(path, read, reading)
    for item in items if every_row else _standing(items):
        if isinstance(item, Report):
            fields = report_fields(item)
            fields.pop("radiologist", None)  # It names a person.
            shown = fields if every_row else {k: v for k, v in fields.items() if k in _CONVERTED}
            click.echo(json.dumps(shown))
        else:
            lost += 1
            click.echo(f"{item.location}: {item.reason}.", err=True)
    for notice in notices(reading.understanding()):
        click.echo(notice, err=True)
    if lost:
        raise InputError(f"Rows that could not be read: {lost:,}.")


def _standing(items: Iterable["Report | Unreadable"]) -> Iterator["Report | Unreadable"]:
    """The items without preliminary, cancelled and replaced reports."""
    from ...data.dataset import decode_report
    from ...data.intake import Intake
    from ...report import Unreadable

    left_out: Counter[str] = Counter()
    with closing(Intake(items)) as intake:
        for fact, line in intake.lines():
            if not line.strip():
                yield Unreadable("", fact.location, fact.reason)
            elif fact.stands or fact.unusable:
                yield decode_report(line)
            else:
                left_out[fact.reason] += 1
    for reason, count in left_out.items():
        click.echo(f"{count:,} left out: {reason}. --all shows them.", err=True)


@data.command()
@click.argument("path")
@click.option("--test", metavar="PATH", help="A test set to check against these reports.")
@click.option("--source", default="reports", help="The champion's source to compare with.")
@click.option("--expectations", metavar="FILE", help="A Great Expectations suite to add.")
@click.option("--max-unusable-share", type=click.FloatRange(0, 1), help="[default: 0.2]")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Drift, as HTML.")
@read_options
@json_option
def check(
    path: str,
    test: str | None,
    source: str,
    plot: Path | None,
    read: "ReadSettings",
    as_json: bool,
    **options: object,
) -> None:
    """Validate the reports in PATH as a run would.

    They are also compared with the champion's. The exit code is 2 if they fail validation.
    """
    from ...data.intake import PARTS
    from ...data.settings import DataSettings
    from ...runs.check_data import check_data

    given = {key: value for key, value in options.items() if value is not None}
    inputs = {"sources": {source: path}, "tests": {source: test} if test else {}, "read": read}
    try:
        settings = DataSettings.model_validate(inputs | given)
    except ValidationError as error:
        problem = error.errors()[0]
        option = str((*problem["loc"], "source")[0]).replace("_", "-")
        raise InputError(f"--{option}: {problem['msg'].removeprefix('Value error, ')}.") from None
    result = check_data(settings, plot)
    if as_json:
        print_json(result)
    else:
        _print_check(result)
    if result.quality.stops:
        raise InputError("\n".join(result.quality.stops))
    filled = {part for each in result.quality.inputs for part in each.kept}
    if empty := [part for part in PARTS if part not in filled]:
        say(f"Warning: a run needs more reports; these give no {' or '.join(empty)} split.")


def _print_check(result: "DataCheck") -> None:
    from ...data.intake import PARTS
    from .understanding import print_understanding

    for name, understood in result.understood.items():
        print_understanding(name, understood)
    inputs = result.quality.inputs
    print_table(
        "Reports",
        ("input", "read", *PARTS, "drafted by a model"),
        [(i.name, i.read, *(i.kept.get(part, 0) for part in PARTS), i.drafted) for i in inputs],
    )
    problems = [
        (each.name, problem.count, problem.action, problem.reason, "; ".join(problem.places[:3]))
        for each in inputs
        for problem in each.problems
    ]
    if problems:
        print_table("Problems", ("input", "reports", "are", "because", "first at"), problems)
    else:
        click.echo(f"All {len(result.quality.expectations)} expectations are met.\n")
    if result.drift:
        _print_drift(result.drift)
        click.echo(f"Plots: {result.plot}")
    else:
        click.echo("There is no champion yet to measure drift against.")


def _print_drift(drift: "Drift") -> None:
    for each in drift.sources:
        print_table(
            f"Drift: {each.reports:,} reports against {each.compared_with} "
            f"of champion version {drift.champion}",
            ("measure", "training", "now", "drifted"),
            [(s.name, s.before, s.now, "yes" if s.drifted else "no") for s in each.shifts],
        )


@data.command()
@click.argument("collection", type=click.Choice(["openi"]))
@click.option("--output", type=click.Path(path_type=Path), help="[default: in RADSUM_HOME]")
@click.option("--url", help="A mirror of the archive.")
@click.option("--sha256", help="The hash to expect, if the archive has been published anew.")
def fetch(collection: str, output: Path | None, url: str | None, sha256: str | None) -> None:
    """Download Open-i's chest X-ray reports, and print their path."""
    from ...data.fetch import OPENI_FILE, OPENI_LICENCE, OPENI_SHA256, OPENI_URL, download
    from ...storage.workspace import home_folder

    target = output or home_folder("downloads")
    if target.is_dir():
        target /= OPENI_FILE
    click.echo(OPENI_LICENCE, err=True)
    download(url or OPENI_URL, sha256 or OPENI_SHA256, target)
    click.echo(target)
    click.echo(f"Train on it: radsum run --source {collection}={quote(str(target))}", err=True)


COMMANDS: list[click.Command] = [data]
