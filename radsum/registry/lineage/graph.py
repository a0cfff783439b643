"""Where a model came from, and what was champion when."""

from datetime import datetime
from typing import Literal

from ...errors import InputError
from ...evaluation.summary import EvaluationSummary
from ...schema import Frozen
from ..history import Version, describe, evaluation_of
from ..ledger import Entry, Ledger
from ..models import ancestors, record_of, version_of
from ..records import Record
from ..refs import ENSEMBLE, ModelRef
from ..store import Store
from .data import SplitSummary, split_summaries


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
    data: list[SplitSummary]  # Empty for a part.


def lineage_of(store: Store, ref: ModelRef) -> Lineage:
    ledger, refs = Ledger.read(store), [ref, *ancestors(store, ref)]
    found = [version_of(store, each) for each in refs]
    model, *others = (
        Node(**dict(row), record=record_of(store, each))
        for row, each in zip(describe(store, ledger, found), refs, strict=True)
    )
    return Lineage(
        model=model,
        ancestors=others,
        evaluation=evaluation_of(found[0]),
        decisions=decisions_on(ledger, ref),
        data=split_summaries(store.workspace, model.record),
    )


def decisions_on(ledger: Ledger, ref: ModelRef) -> list[Entry]:
    """Those about a version, and those that ended its time as champion."""
    return [
        entry
        for before, entry in zip([None, *ledger.entries], ledger.entries, strict=False)
        if entry.model == ref or (before and before.state.champion == ref != entry.state.champion)
    ]


def champion_at(store: Store, time: datetime, name: str = ENSEMBLE) -> ModelRef:
    earlier = [entry for entry in Ledger.read(store).entries if entry.at <= time]
    if earlier and (champion := earlier[-1].state.champions().get(name)):
        return champion
    raise InputError(f"{name} had no champion at {time.isoformat()}.")
