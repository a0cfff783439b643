"""`radsum lineage`, `exclude` and `audit`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import InputError, RadsumError
from ..progress import say
from ..registry.refs import CHAMPION, ENSEMBLE
from .output import json_option, print_json
from .registry import print_versions

if TYPE_CHECKING:
    from ..registry.history import Version
    from ..registry.patients import Kind

_FILE = click.Path(dir_okay=False, path_type=Path)

patient_option = click.option(
    "--patient", "patients", multiple=True, metavar="ID", help="A patient id. May be repeated."
)
report_option = click.option(
    "--report", "reports", multiple=True, metavar="ID", help="A report id. May be repeated."
)


@click.command()
@click.argument("version", required=False)
@click.option("--name", default=ENSEMBLE, show_default=True, help="The registered model.")
@click.option("--at", metavar="TIME", help="Show the champion of this time (ISO 8601; UTC).")
@patient_option
@report_option
@click.option("--html", type=_FILE, help="Write a page with a graph to this file.")
@click.option("--card", is_flag=True, help="Print the model card, in Markdown.")
@json_option
def lineage(
    version: str | None,
    name: str,
    at: str | None,
    patients: tuple[str, ...],
    reports: tuple[str, ...],
    html: Path | None,
    card: bool,
    as_json: bool,
) -> None:
    """Show where a version came from.

    VERSION is a number or an alias; the champion by default. With --patient or --report, list the
    versions that trained on them.
    """
    from ..registry.lineage import views as lineage_views
    from ..registry.lineage.graph import champion_at, lineage_of, trained_with
    from ..registry.models import resolve, versions
    from ..registry.store import Store
    from ..storage.workspace import disk_errors

    people = _people(patients, reports)
    if (version is not None) + (at is not None) + bool(people) > 1:
        raise InputError("Give only one of VERSION, --at, and --patient or --report.")
    if sum(map(bool, (html, card, as_json))) > 1 or (people and (html or card)):
        raise InputError("Give only one of --html, --card and --json; a list has only --json.")
    store = Store.open(create=False)
    names = sorted({each.name for each in versions(store)})
    if not names:
        raise InputError(f"No model is registered with {store.workspace.location}.")
    if name not in (*names, ENSEMBLE):
        raise InputError(f"--name must be one of: {', '.join(names)}.")
    if people:
        _print("Trained on them", trained_with(store, people), as_json)
        return
    if at is None:
        ref = resolve(store, CHAMPION if version is None else version, name)
    else:
        ref = champion_at(store, time := _time(at), name)
        say(f"At {time.isoformat()} the champion was {ref}. Any aliases below are today's.")
    found = lineage_of(store, ref)
    if html:
        with disk_errors(html):
            html.write_text(lineage_views.page(found), encoding="utf-8")
        say(f"Wrote {html}.")
    elif as_json:
        print_json(found)
    else:
        click.echo(lineage_views.card(found) if card else lineage_views.tree(found))


@click.command()
@patient_option
@report_option
@json_option
def exclude(patients: tuple[str, ...], reports: tuple[str, ...], as_json: bool) -> None:
    """Keep patients or reports out of every later run.

    It lists the versions that must be retrained.
    """
    from ..registry.lineage import graph as lineage
    from ..registry.store import Store

    people = _people(patients, reports)
    if not people:
        raise InputError("Name whom to exclude, with --patient or --report.")
    store = Store.open()
    _print("Must be retrained", lineage.exclude(store, people), as_json)
    say(f"Excluded from every later run that uses {store.workspace.location}.")


@click.command()
@click.option("--export", "archive", type=_FILE, help="Write the evidence to this zip file.")
@json_option
def audit(archive: Path | None, as_json: bool) -> None:
    """Verify the ledger, every model's files and the aliases. It changes nothing."""
    from ..promotion.audit import audit, export
    from ..registry.store import Store

    store = Store.open(create=False)
    result = audit(store)
    if as_json:
        print_json(result)
    else:
        verified = f"{result.entries} ledger entries, {result.versions} versions and their aliases"
        click.echo("\n".join(result.mismatches) or f"Clean: {verified}. Head {result.head}")
    if archive:
        export(store, result, archive)
        say(f"Wrote {archive}.")
    if result.mismatches:
        raise RadsumError(f"The audit failed. Mismatches: {len(result.mismatches)}.")


def _people(patients: tuple[str, ...], reports: tuple[str, ...]) -> list[tuple["Kind", str]]:
    if not all(each.strip() for each in (*patients, *reports)):
        raise InputError("An id given to --patient or --report is empty.")
    given: dict[Kind, tuple[str, ...]] = {"patient": patients, "report": reports}
    return [(kind, each) for kind, ids in given.items() for each in ids]


def _time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise InputError("--at takes a time such as 2026-03-01T14:00 or 2026-03-01.") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _print(title: str, versions: list["Version"], as_json: bool) -> None:
    if as_json:
        print_json(versions)
    elif versions:
        print_versions(title, versions)
    else:
        click.echo("No version trained on them.")


COMMANDS: list[click.Command] = [lineage, exclude, audit]
