"""`radsum models`, `promote`, `rollback`, `hold`, `release`, `realign` and `gc`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ...errors import RadsumError
from ...progress import say
from ..output import json_option, print_json, print_table

if TYPE_CHECKING:
    from ...registry.gc import Garbage
    from ...registry.history import Version
    from ...registry.ledger import Entry, State

_SCORES = ("rouge1", "rouge2", "rougeL", "factual_f1")

NO_REASON = "No reason was given."

reason_option = click.option("--reason", required=True, help="Why; it goes into the ledger.")


def print_versions(title: str, versions: Sequence["Version"]) -> None:
    from ...evaluation.results import LABELS

    columns = ["Model", "Version", "Aliases", "Registered (UTC)", *(LABELS[s] for s in _SCORES)]
    rows = (
        [
            each.name,
            each.version,
            ", ".join(each.aliases) or None,
            f"{each.created:%Y-%m-%d %H:%M}",
            *map(each.scores.get, _SCORES),
            each.test_set and f"{each.test_set[:6]} ({each.test_reports:,} reports)",
            each.standing and each.standing.status + " (forced)" * each.standing.forced,
            ", ".join(["must retrain"] * each.must_retrain + ["freed"] * each.freed),
        ]
        for each in versions
    )
    print_table(title, [*columns, "Test set", "Standing", "Notes"], rows)
    if len({each.test_set for each in versions if each.scores}) > 1:
        click.echo("These versions have different test sets. Compare scores only within one.\n")


def _print_history(entries: Sequence["Entry"]) -> None:
    rows = (
        [
            e.number,
            f"{e.at:%Y-%m-%d %H:%M:%S}",
            e.described,
            e.what,
            e.model and e.model.version,
            e.why,
        ]
        for e in entries
    )
    print_table("History", ["Entry", "When (UTC)", "Who", "What", "Version", "Why"], rows)


def _say_state(state: "State") -> None:
    hold = " Automatic promotion is on hold until `radsum release`." if state.held else ""
    rule = " Each new champion needs a second person's approval." if state.second_person else ""
    click.echo(f"The champion is {state.champion or 'not chosen yet'}.{hold}{rule}")


@click.command()
@click.option("--parts", is_flag=True, help="List the ensemble's parts too.")
@json_option
def models(parts: bool, as_json: bool) -> None:
    """List the registered versions, and the history of decisions."""
    from ...registry.history import describe
    from ...registry.ledger import Ledger
    from ...registry.models import old_check_warning
    from ...registry.models import versions as registered
    from ...registry.refs import ENSEMBLE
    from ...registry.store import Store

    store = Store.open()
    ledger = Ledger.read(store)
    versions = describe(store, ledger, registered(store, None if parts else ENSEMBLE))
    if as_json:
        print_json({**dict(ledger.state), "versions": versions, "history": ledger.entries})
    elif versions:
        print_versions("Versions", versions)
        _print_history(ledger.entries)
        _say_state(ledger.state)
    else:
        say(f"No model is registered with {store.workspace.location}. `radsum run` trains one.")
    if ledger.state.champion and (warning := old_check_warning(store, ledger.state.champion)):
        say(f"Warning: {warning}")


@click.command()
@click.argument("version")
@reason_option
@click.option("--force", is_flag=True, help="Override a failed gate; the ledger records it.")
@click.option("--reset-anchor", is_flag=True, help="Hold later candidates against this version.")
@json_option
def promote(version: str, reason: str, force: bool, reset_anchor: bool, as_json: bool) -> None:
    """Make a version champion, if it passes the gate.

    VERSION is a number or an alias.
    """
    from ...promotion.approve import approve
    from ...registry.ledger import current_state
    from ...registry.models import resolve
    from ...registry.store import Store

    store = Store.open(create=False)
    ref = resolve(store, version)
    outcome = approve(store, ref, reason, force=force, reset_anchor=reset_anchor)
    if as_json:
        print_json(outcome)
    elif outcome.decision == "unchanged":
        click.echo(f"{ref} is the champion already{', and is the anchor' * reset_anchor}.")
    else:
        checks = outcome.verdict.checks
        rows = ([c.name, "passed" if c.passed else "FAILED", c.detail] for c in checks)
        print_table("Verdict", ["Check", "Result", "Detail"], rows)
        for note in outcome.verdict.notes:
            click.echo(f"note: {note}")
        _say_state(current_state(store))
    if outcome.decision == "rejected":
        raise RadsumError(f"{ref} failed the gate, and was not promoted. --force overrides it.")


@click.command()
@click.option("--to", metavar="VERSION", help="An earlier champion.  [default: the one before]")
@click.option("--reason", default=NO_REASON, help="Why; it goes into the ledger.")
@click.option("--force", is_flag=True, help="Even to a version that must be retrained.")
def rollback(to: str | None, reason: str, force: bool) -> None:
    """Restore an earlier champion with its parts.

    Automatic promotion is then on hold until `radsum release`.
    """
    from ...promotion import decisions as promotion
    from ...registry.models import resolve
    from ...registry.store import Store

    store = Store.open(create=False)
    target = None if to is None else resolve(store, to)
    _say_state(promotion.rollback(store, reason, target, force=force))


@click.command()
@reason_option
def hold(reason: str) -> None:
    """Stop runs from promoting.

    What passes the gate becomes challenger, until `radsum release`.
    """
    _set_hold(True, reason)


@click.command()
@reason_option
def release(reason: str) -> None:
    """Let runs promote again, after a rollback or a hold."""
    _set_hold(False, reason)


def _set_hold(held: bool, reason: str) -> None:
    from ...promotion.decisions import set_hold
    from ...registry.store import Store

    store = Store.open(create=held)  # A hold may come before the first run.
    state = set_hold(store, held, reason)
    if not state.champion:
        say(f"The ledger is in {store.ledger.location}.")
    _say_state(state)


@click.command()
def realign() -> None:
    """Put MLflow's aliases and `must retrain` marks back where the ledger has them."""
    from ...registry import aliases
    from ...registry.lineage.people import realign_marks
    from ...registry.models import versions
    from ...registry.refs import ENSEMBLE
    from ...registry.store import Store

    store = Store.open(create=False)
    names = {version.name for version in versions(store)}
    moved = aliases.realign(store, names)
    for part in sorted(names - {ENSEMBLE}):
        moved += aliases.realign_challenger(store, part)
    for stray in moved:
        click.echo(f"Corrected: {stray}")
    for ref, marked in realign_marks(store).items():
        click.echo(f"Corrected: {ref} {'must' if marked else 'need not'} be retrained.")
    click.echo("MLflow's aliases agree with the ledger.")


@click.command()
@click.option(
    "--keep-days",
    type=click.IntRange(min=0, max=36_500),
    default=30,
    show_default=True,
    envvar="RADSUM_KEEP_DAYS",
    show_envvar=True,
    help="Spare whatever a run made or reused this recently.",
)
@click.option("--yes", is_flag=True, help="Free it. Without this, nothing is changed.")
@json_option
def gc(keep_days: int, yes: bool, as_json: bool) -> None:
    """Free old checkpoints, weights and data snapshots.

    Without --yes it only lists them. Champions past and present, challengers, running work and
    every verdict are spared.
    """
    from ...registry.gc import collect, find_garbage
    from ...registry.store import Store

    def show(garbage: list["Garbage"]) -> None:
        if as_json:
            print_json([{"kind": g.kind, "name": g.name, "bytes": g.size} for g in garbage])
        elif garbage:
            rows = ([each.kind, each.name, each.size / 1e6] for each in garbage)
            print_table("", ["Kind", "Name", "MB"], rows)
        total = f"{sum(each.size for each in garbage) / 1e6:,.1f} MB"
        plan = f"Freeing {total}." if yes else f"Add --yes to free {total}."
        say(plan if garbage else "There is nothing to free.")

    store = Store.open(create=False)
    if yes:
        collect(store, keep_days, show)
    else:
        show(find_garbage(store, keep_days))


COMMANDS: list[click.Command] = [models, promote, rollback, hold, release, realign, gc]
