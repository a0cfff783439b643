"""`radsum lineage`, `exclude` and `audit`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...errors import InputError, RadsumError
from ...progress import say
from ...registry.refs import CHAMPION, ENSEMBLE
from ..output import json_option, print_json, print_table
from .registry import NO_REASON, print_versions

if TYPE_CHECKING:
    from ...registry.patients.index import Kind, Named
    from ...registry.store import Store

_FILE = click.Path(dir_okay=False, path_type=Path)
_ROLES = {"shown": "given out", "control": "to be withheld", "shadow": "shown to no one"}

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

    VERSION is a number or an alias; the champion by default. With --patient or --report, say
    whether any version was trained or tested on them, and which drafted their reports.
    """
    from ...registry.lineage import views as lineage_views
    from ...registry.lineage.graph import champion_at, lineage_of
    from ...registry.models import resolve, versions
    from ...registry.store import Store
    from ...storage.workspace import disk_errors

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
        _print_uses(store, people, as_json)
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
@click.option("--reason", help="Why; it goes into the ledger. --withdraw needs one.")
@click.option("--force", is_flag=True, help="Accept an id that no version has used yet.")
@click.option("--list", "listing", is_flag=True, help="List the exclusions that stand.")
@click.option("--withdraw", is_flag=True, help="Let runs use them again.")
@click.option("--hash", "hashes", multiple=True, help="To withdraw one as --list shows it.")
@json_option
def exclude(
    patients: tuple[str, ...],
    reports: tuple[str, ...],
    reason: str | None,
    force: bool,
    listing: bool,
    withdraw: bool,
    hashes: tuple[str, ...],
    as_json: bool,
) -> None:
    """Keep patients or reports out of every later run.

    It lists the versions that must be retrained.
    """
    from ...promotion import exclude as exclusions
    from ...registry.history import describe
    from ...registry.ledger import Ledger
    from ...registry.models import RETRAIN_TAG, versions
    from ...registry.store import Store

    people = _people(patients, reports)
    if listing:
        if people or hashes or withdraw or force or reason:
            raise InputError("--list takes only --json.")
        _print_exclusions(Store.open(create=False), as_json)
        return
    if withdraw:
        if not (people or hashes) or not reason:
            raise InputError("--withdraw needs --reason, and --patient, --report or --hash.")
        exclusions.withdraw(store := Store.open(create=False), people, hashes, reason)
        say(f"Runs that use {store.ledger.location} may use them again.")
    else:
        if not people or hashes:
            raise InputError("Name whom to exclude, with --patient or --report.")
        exclusions.exclude(store := Store.open(), people, reason or NO_REASON, force=force)
        say(f"Excluded from every later run that uses {store.ledger.location}.")
    marked = [each for each in versions(store) if RETRAIN_TAG in each.tags]
    rows = describe(store, Ledger.read(store), marked)
    if as_json:
        print_json(rows)
    elif rows:
        print_versions("Must be retrained", rows)
    else:
        click.echo("No version must be retrained.")


@click.command()
@click.option("--export", "archive", type=_FILE, help="Write the evidence to this zip file.")
@json_option
def audit(archive: Path | None, as_json: bool) -> None:
    """Verify the ledger, the exclusions, and every version's files, scores and aliases."""
    from ...promotion.audit import audit, export
    from ...registry.store import Store

    store = Store.open(create=False)
    result = audit(store)
    if as_json:
        print_json(result)
    else:
        verified = f"{result.entries} ledger entries, {result.versions} versions and their aliases"
        click.echo("\n".join(result.mismatches) or f"Clean: {verified}. Head {result.head}")
    if result.unverified:
        say(f"The workspace has no record of the scores of {', '.join(result.unverified)}.")
    if archive:
        export(store, result, archive)
        say(f"Wrote {archive}.")
    if result.mismatches:
        raise RadsumError(f"The audit failed. Mismatches: {len(result.mismatches)}.")


def _people(patients: tuple[str, ...], reports: tuple[str, ...]) -> "Named":
    from ...data.cells.patients import is_personal, pseudonym

    if not all(each.strip() for each in (*patients, *reports)):
        raise InputError("An id given to --patient or --report is empty.")
    # Where a source has only names, its patients' ids are hashes of them.
    patients += tuple(pseudonym(each) for each in patients if is_personal(each))
    given: dict[Kind, tuple[str, ...]] = {"patient": patients, "report": reports}
    return [(kind, each) for kind, ids in given.items() for each in ids]


def _time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise InputError("--at takes a time such as 2026-03-01T14:00 or 2026-03-01.") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _print_uses(store: "Store", people: "Named", as_json: bool) -> None:
    from ...registry.lineage.people import look_up

    found = look_up(store, people)
    for ref in found.unsearched:
        say(f"The test reports of {ref} were freed, and can't be searched.")
    if as_json:
        print_json(found.versions)
        return
    trained = [each for each in found.versions if each.trained]
    tested = [each for each in found.versions if each.tested]
    if any(each.name == ENSEMBLE and CHAMPION in each.aliases for each in trained):
        click.echo("Yes. The champion trained on them.")
    elif trained:
        click.echo("Yes. Some versions trained on them, but not the champion.")
    elif tested:
        click.echo("Yes, but only as test reports. No version trained on them.")
    else:
        click.echo("No. No version trained on them, or was tested on them.")
    for title, rows in (("Trained on them", trained), ("Tested on them", tested)):
        if rows:
            print_versions(title, rows)
    drafts = [
        [each.version, f"{draft.at:%Y-%m-%d %H:%M:%S}", _ROLES[draft.role]]
        for each in found.versions
        for draft in each.drafted
    ]
    if drafts:
        print_table("Drafted by", ["Version", "When (UTC)", "The draft was"], drafts)


def _print_exclusions(store: "Store", as_json: bool) -> None:
    from ...promotion.exclude import SHOWN_HASH
    from ...registry.ledger import Ledger
    from ...registry.patients.exclusions import standing

    found = list(standing(store, Ledger.read(store)).values())
    rows = [
        [e.entry, f"{e.at:%Y-%m-%d %H:%M:%S}", e.who, e.kind, e.hash[:SHOWN_HASH], e.why]
        for e in found
    ]
    if as_json:
        print_json(found)
    elif found:
        print_table("Exclusions", ["Entry", "When (UTC)", "Who", "Kind", "Hash", "Why"], rows)
    else:
        click.echo("Nobody is excluded.")


COMMANDS: list[click.Command] = [lineage, exclude, audit]
