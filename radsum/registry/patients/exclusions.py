"""Who is kept out of every run. The ledger says so, by keyed hash."""

from collections.abc import Callable
from datetime import datetime

from ...errors import RadsumError
from ...report import Report
from ...schema import Frozen
from ..ledger import Decision, Ledger
from ..records import parse
from ..store import Store
from .index import KEY_VARIABLE, Kind, Patients, Person

_NOTES = "lineage/excluded/"  # Where releases up to 0.3.0 kept exclusions, a file each.
_CARRIED_OVER = f"Carried over from {_NOTES} in the workspace."


class Exclusion(Person):
    entry: int | None  # None for one of an earlier release, until the ledger takes it over.
    at: datetime
    who: str
    why: str

    @property
    def person(self) -> Person:
        return Person(kind=self.kind, hash=self.hash, key_print=self.key_print)


class _Note(Frozen, extra="ignore"):
    kind: Kind
    who: str
    at: datetime


def standing(store: Store, ledger: Ledger) -> dict[str, Exclusion]:
    """Those not withdrawn, by hash. They are no part of the state, which a rollback restores."""
    found = _noted(store, ledger)
    for entry in ledger.entries:
        for each in entry.people:
            found.pop(each.hash, None)
            if entry.action == "exclude":
                found[each.hash] = Exclusion(
                    **dict(each), entry=entry.number, at=entry.at, who=entry.who, why=entry.why
                )
    return found


def excluded(store: Store, ledger: Ledger) -> set[str]:
    """The hashes to keep out. Under another key they would match nobody, so that is refused."""
    exclusions = standing(store, ledger)
    in_use = exclusions and Patients(store.workspace).key_print()
    if lost := [each for each in exclusions.values() if not in_use or each.key_print != in_use]:
        raise RadsumError(
            f"The key of {len(lost)} of the exclusions is not the one in use, so they would keep "
            f"nobody out. Restore lineage/ in {store.workspace.location}, or set {KEY_VARIABLE}. "
            "If the key is lost for good, withdraw them by --hash and exclude them again."
        )
    return set(exclusions)


def exclusion_filter(store: Store) -> Callable[[Report], bool]:
    """True for a report that no run may use."""
    hashes, patients = excluded(store, Ledger.read(store)), Patients(store.workspace)
    return lambda report: bool(hashes) and not hashes.isdisjoint(patients.hashes(report))


def carry_over(store: Store, ledger: Ledger) -> Decision | None:
    """The entry for an earlier release's exclusions, if the ledger lacks any."""
    if people := tuple(each.person for each in _noted(store, ledger).values()):
        return Decision(action="exclude", why=_CARRIED_OVER, people=people, state=ledger.state)
    return None


def _noted(store: Store, ledger: Ledger) -> dict[str, Exclusion]:
    workspace = store.workspace
    recorded = {each.hash for entry in ledger.entries for each in entry.people}
    return {
        name: Exclusion(
            **dict(parse(_Note, workspace.read(key), key)),
            hash=name,
            key_print=Patients(workspace).stored_key_print(),
            entry=None,
            why="",
        )
        for key in workspace.list(_NOTES)
        if (name := key.removeprefix(_NOTES)) not in recorded
    }
