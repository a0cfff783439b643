"""Excludes patients and reports from every run, or withdraws that, as entries in the ledger."""

import re
from collections.abc import Sequence

from ..errors import InputError
from ..registry.drafts import rewrites
from ..registry.ledger import Decision, Ledger
from ..registry.lineage.people import look_up, realign_marks
from ..registry.models import versions
from ..registry.patients.exclusions import excluded, standing
from ..registry.patients.index import Named, Patients, Person
from ..registry.store import Store
from .decisions import commit, required_reason

SHOWN_HASH = 12
_SHORTEST_ID = 3  # A shorter one in a reason is more likely a word or a number.


def exclude(store: Store, named: Named, reason: str, *, force: bool = False) -> None:
    """An id that no version has used is taken for a mistake, unless `force` says otherwise."""
    reason = _without_ids(reason, named)
    # First: in another store's workspace, or under another key, it would keep nobody out.
    before = excluded(store, Ledger.read(store))
    patients = Patients(store.workspace)
    hashes = [patients.hash(*each) for each in named]
    if not force and versions(store):
        known = before | look_up(store, named).found
        if unknown := _describe(named, [each not in known for each in hashes]):
            raise InputError(
                f"No version was trained or tested on {unknown}, so nothing was excluded. Check "
                "the id, which must match exactly. For reports yet to come, add --force."
            )
    people = dict.fromkeys(
        Person(kind=kind, hash=each, key_print=patients.key_print())
        for (kind, _), each in zip(named, hashes, strict=True)
    )

    def choose(ledger: Ledger) -> Decision | None:
        already = standing(store, ledger)
        if new := tuple(each for each in people if each.hash not in already):
            return Decision(action="exclude", why=reason, people=new, state=ledger.state)
        return None

    commit(store, choose)
    realign_marks(store)
    for rewrite in rewrites(store):
        rewrite.apply()


def withdraw(store: Store, named: Named, listed: Sequence[str], reason: str) -> None:
    """By id, or by the hash that the list shows."""
    reason, patients = _without_ids(reason, named), Patients(store.workspace)

    def choose(ledger: Ledger) -> Decision:
        shown = {name[:SHOWN_HASH]: each for name, each in standing(store, ledger).items()}
        wanted = [each[:SHOWN_HASH] for each in (*(patients.hash(*e) for e in named), *listed)]
        given = [*named, *(("hash", each) for each in listed)]
        if unknown := _describe(given, [each not in shown for each in wanted]):
            raise InputError(
                f"There is no exclusion of {unknown}, so nothing was withdrawn. "
                "See `radsum exclude --list`."
            )
        people = tuple(shown[each].person for each in dict.fromkeys(wanted))
        return Decision(action="withdraw", why=reason, people=people, state=ledger.state)

    commit(store, choose)
    realign_marks(store)


def _describe(given: Sequence[tuple[str, str]], chosen: Sequence[bool]) -> str:
    """By their positions on the command line, since an error may not hold an id."""
    kinds = [kind for kind, _ in given]
    return " or ".join(
        f"--{kind} number {kinds[: index + 1].count(kind)}"
        if kinds.count(kind) > 1
        else f"the --{kind}"
        for index, kind in enumerate(kinds)
        if chosen[index]
    )


def _without_ids(reason: str, named: Named) -> str:
    """The ledger can never be edited, and is exported."""
    for _, identifier in named:
        if len(identifier.strip()) >= _SHORTEST_ID:
            reason = re.sub(rf"(?i)(?<!\w){re.escape(identifier.strip())}(?!\w)", "[id]", reason)
    return required_reason(reason)
