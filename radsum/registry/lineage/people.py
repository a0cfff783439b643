"""Which versions used a patient's reports, and which must be retrained without them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from ...data.dataset import Split
from ...schema import Frozen
from ...storage.workspace import MissingError
from ..drafts import Role, read_drafts
from ..history import Version, describe
from ..ledger import Ledger
from ..models import RETRAIN_TAG, learners, record_of, ref_of, versions
from ..patients.exclusions import excluded
from ..patients.index import Named, Patients
from ..refs import ENSEMBLE, ModelRef
from ..store import Store


class Drafting(Frozen):
    at: datetime
    role: Role


class Use(Version):
    trained: bool  # On them, itself or through a part.
    tested: bool
    drafted: list[Drafting]  # From the record of drafts, oldest first.


@dataclass(frozen=True)
class LookUp:
    versions: list[Use]
    found: set[str]  # The hashes of those whom some version used.
    unsearched: list[ModelRef]  # Their test reports were freed before anyone indexed them.


def look_up(store: Store, people: Named) -> LookUp:
    ledger = Ledger.read(store)  # First: another store's workspace would know nobody.
    patients, every = Patients(store.workspace), {ref_of(each): each for each in versions(store)}
    hashes = {patients.hash(*person) for person in people}
    trained = learners(store, list(every), hashes)
    tested, unsearched = _tested_on(store, list(every), hashes)
    drafted, recorded = _drafted_by(store, list(every), hashes)
    refs = [ref for ref in every if ref in trained or ref in tested or ref in drafted]
    rows = describe(store, ledger, [every[ref] for ref in refs])
    uses = [
        Use(**dict(row), trained=ref in trained, tested=ref in tested, drafted=drafted.get(ref, []))
        for ref, row in zip(refs, rows, strict=True)
    ]
    return LookUp(uses, recorded.union(*trained.values(), *tested.values()), unsearched)


def wrong_marks(store: Store, ledger: Ledger) -> dict[ModelRef, bool]:
    """The versions whose `must retrain` tag is wrong, each with whether it should have one."""
    marked = {ref_of(each): RETRAIN_TAG in each.tags for each in versions(store)}
    affected = learners(store, list(marked), excluded(store, ledger))
    return {ref: not mark for ref, mark in marked.items() if mark != (ref in affected)}


def realign_marks(store: Store) -> dict[ModelRef, bool]:
    wrong = wrong_marks(store, Ledger.read(store))
    for ref, wanted in wrong.items():
        if wanted:
            store.client.set_model_version_tag(ref.name, str(ref.version), RETRAIN_TAG, "true")
        else:
            store.client.delete_model_version_tag(ref.name, str(ref.version), RETRAIN_TAG)
    return wrong


def _drafted_by(
    store: Store, refs: Sequence[ModelRef], hashes: set[str]
) -> tuple[dict[ModelRef, list[Drafting]], set[str]]:
    """Also which of the hashes are in the record."""
    by_version, found = defaultdict[int, set[tuple[float, Role]]](set), set[str]()
    for draft in read_drafts(store):
        if named := hashes.intersection(draft.people):
            found |= named
            by_version[draft.version].add((draft.at, draft.role))
    return {
        ref: [Drafting(at=datetime.fromtimestamp(at, UTC), role=role) for at, role in sorted(own)]
        for ref in refs
        if ref.name == ENSEMBLE and (own := by_version.get(ref.version))
    }, found


def _tested_on(
    store: Store, refs: Sequence[ModelRef], hashes: set[str]
) -> tuple[dict[ModelRef, set[str]], list[ModelRef]]:
    patients, held = Patients(store.workspace), dict[Split, set[str]]()
    tested, unsearched = dict[ModelRef, set[str]](), list[ModelRef]()
    for ref in refs:
        splits = record_of(store, ref).tested_on
        try:
            held |= patients.find(set(splits) - held.keys(), hashes)
        except MissingError:
            unsearched.append(ref)
        if found := set[str]().union(*(held.get(split, ()) for split in splits)):
            tested[ref] = found
    return tested, unsearched
