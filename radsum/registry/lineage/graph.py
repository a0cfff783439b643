"""Where a model came from, what was champion when, and which versions learned from whom."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from ...errors import InputError
from ...evaluation.summary import EvaluationSummary
from ...schema import Frozen
from ..history import Version, describe, evaluation_of
from ..ledger import Entry, Ledger
from ..models import RETRAIN_TAG, ancestors, learners, record_of, ref_of, version_of, versions
from ..patients import Kind, Patients
from ..records import Record
from ..refs import ENSEMBLE, ModelRef
from ..store import Store


class Node(Version):
    record: Record

    @property
    def ref(self) -> ModelRef:
        return ModelRef(name=self.name, version=self.version, digest=self.digest)


class Lineage(Frozen):
    format: Literal[1] = 1
    model: Node
    ancestors: list[Node]  # Its parts and their parents, each once, the nearest first.
    evaluation: EvaluationSummary | None
    decisions: list[Entry]

    def parents(self, node: Node) -> Iterator[Node]:
        return (each for each in self.ancestors if each.ref in node.record.parents)


def lineage_of(store: Store, ref: ModelRef) -> Lineage:
    ledger, refs = Ledger.read(store), [ref, *ancestors(store, ref)]
    found = [version_of(store, each) for each in refs]
    model, *others = (
        Node(**dict(row), record=record_of(store, each))
        for row, each in zip(describe(store, ledger, found), refs, strict=True)
    )
    decisions = [
        entry
        for before, entry in zip([None, *ledger.entries], ledger.entries, strict=False)
        if entry.model == ref or (before and before.state.champion == ref != entry.state.champion)
    ]
    return Lineage(
        model=model, ancestors=others, evaluation=evaluation_of(found[0]), decisions=decisions
    )


def champion_at(store: Store, time: datetime, name: str = ENSEMBLE) -> ModelRef:
    earlier = [entry for entry in Ledger.read(store).entries if entry.at <= time]
    if earlier and (champion := earlier[-1].state.champions().get(name)):
        return champion
    raise InputError(f"{name} had no champion at {time.isoformat()}.")


def trained_with(store: Store, people: Sequence[tuple[Kind, str]]) -> list[Version]:
    """Every version that learned from these patients or reports, itself or through a part."""
    ledger, patients = Ledger.read(store), Patients(store.workspace)
    return _holding(store, ledger, {patients.hash(*person) for person in people})


def exclude(store: Store, people: Sequence[tuple[Kind, str]]) -> list[Version]:
    """Keep these out of every later run. Gives, and marks, all that must now be retrained."""
    ledger = Ledger.read(store)  # First: in another store's workspace, it would keep nobody out.
    patients = Patients(store.workspace)
    for person in people:
        patients.exclude(*person)
    affected = _holding(store, ledger, patients.excluded())
    for each in affected:
        if not each.must_retrain:
            store.client.set_model_version_tag(each.name, str(each.version), RETRAIN_TAG, "true")
    return [each.model_copy(update={"must_retrain": True}) for each in affected]


def _holding(store: Store, ledger: Ledger, hashes: set[str]) -> list[Version]:
    every = versions(store)
    found = learners(store, list(map(ref_of, every)), hashes)
    return describe(store, ledger, [each for each in every if ref_of(each) in found])
