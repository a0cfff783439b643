"""The append-only hash chain of decisions. Its last entry says who is champion."""

import os
import socket
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal, Self

from ..errors import RadsumError
from ..schema import Frozen
from ..storage.digests import bytes_digest
from ..storage.workspace import MissingError
from .actor import Actor, login_name, signed_in_user
from .patients.index import Person
from .records import parse
from .refs import ENSEMBLE, ModelRef, Verdict
from .store import Store

LEDGER = "ledger/"
HEAD_TAG = "radsum.ledger_head"

Action = Literal[
    "promoted",
    "rejected",
    "challenger",
    "rollback",
    "hold",
    "release",
    "anchor",
    "exclude",
    "withdraw",
    "retire",
    "require approver",
    "ask to lift",
    "lift",
]


class State(Frozen):
    champion: ModelRef | None = None
    parts: tuple[ModelRef, ...] = ()  # The champion's nearest ancestor of each name.
    challenger: ModelRef | None = None
    anchor: ModelRef | None = None  # The last champion that was the best on every source.
    anchors: dict[str, ModelRef] = {}  # noqa: RUF012  The best so far on each served source.
    retired: tuple[str, ...] = ()  # Sources that candidates no longer answer for.
    held: bool = False
    second_person: bool = False  # Whoever started a version's run can't make it champion.

    def champions(self) -> dict[str, ModelRef]:
        """By name. Where two versions share one, the nearer to the ensemble has the alias."""
        return {ref.name: ref for ref in (*reversed(self.parts), self.champion) if ref}


class Decision(Frozen):
    action: Action
    why: str
    model: ModelRef | None = None
    verdict: Verdict | None = None
    forced: bool = False
    records: dict[str, str] = {}  # noqa: RUF012  The digest of each model's record.json.
    source: str = ""  # The one that is retired.
    people: tuple[Person, ...] = ()  # Excluded, or no longer.
    state: State  # After this decision.


class Entry(Decision, Actor):
    format: Literal[1, 2] = 2  # 2 added exclusions, retirements, anchors and approval rules.
    number: int
    previous: str
    at: datetime

    @property
    def what(self) -> str:
        named = {
            "challenger": "made challenger",
            "anchor": "made anchor",
            "rollback": "rolled back to",
            "withdraw": "withdraw exclusion",
            "retire": f"retired the source {self.source}",
            "require approver": "required a second person",
            "ask to lift": "asked to lift the second-person rule",
            "lift": "lifted the second-person rule",
        }
        return named.get(self.action, self.action) + " by force" * self.forced


@dataclass(frozen=True)
class Ledger:
    """The chain as it was read, and what is wrong with it."""

    entries: list[Entry]
    hashes: dict[int, str]
    applied: int  # The last entry that MLflow has followed.
    faults: list[str]

    @classmethod
    def inspect(cls, store: Store, *, last: int | None = None) -> Self:
        """Read every entry, or only the `last` few, without judging."""
        # The head first: it follows the entries, so it is never ahead of a later listing.
        applied, _, head = _head(store).partition(":")
        listed = [int(key[len(LEDGER) : -5]) for key in store.ledger.list(LEDGER) if _ours(key)]
        length = max(listed, default=0)
        entries: list[Entry] = []
        hashes, faults = {0: ""}, []
        for number in range(max(1, length - (last or length) + 1), length + 1):
            try:
                content = store.ledger.read(entry_key(number))
            except MissingError:
                faults.append(f"Ledger entry {number} is missing.")
                continue
            hashes[number] = bytes_digest(content)
            try:
                entry = parse(Entry, content, f"Ledger entry {number}")
            except RadsumError as error:
                faults.append(str(error))
                continue
            entries.append(entry)
            if entry.number != number:
                faults.append(f"Ledger entry {number} was written as entry {entry.number}.")
            elif hashes.get(number - 1, entry.previous) != entry.previous:
                faults.append(
                    f"Ledger entry {number - 1} doesn't match the hash in entry {number}."
                )
        if not applied.isdecimal():
            applied = "0"
            faults.append("MLflow's record of the ledger's head is damaged.")
        elif int(applied) > length:
            faults.append(
                f"The ledger in {store.ledger.location} ends at entry {length}, but MLflow has "
                f"seen entry {applied}: it was cut, or it lies elsewhere. It is looked for in "
                "RADSUM_LEDGER, or else in the workspace; a new place needs all of ledger/."
            )
        elif hashes.get(int(applied), head) != head:
            faults.append(f"Ledger entry {applied} doesn't match the hash that MLflow recorded.")
        return cls(entries, hashes, int(applied), faults)

    @classmethod
    def read(cls, store: Store, *, last: int | None = None) -> Self:
        ledger = cls.inspect(store, last=last)
        if ledger.faults:
            raise RadsumError(f"{ledger.faults[0]} Run `radsum audit`.")
        return ledger

    @property
    def length(self) -> int:
        return max(self.hashes)

    @property
    def head(self) -> str:
        return f"{self.length}:{self.hashes[self.length]}"

    @property
    def state(self) -> State:
        return self.entries[-1].state if self.entries else State()

    def last_verdict(self, model: ModelRef) -> Entry | None:
        return next((e for e in reversed(self.entries) if e.verdict and e.model == model), None)

    def protected(self) -> set[ModelRef]:
        """Champions past and present with their parts, and the challenger."""
        champions = (ref for e in self.entries for ref in (e.state.champion, *e.state.parts))
        return {ref for ref in (*champions, self.state.challenger) if ref}

    def append(self, store: Store, decision: Decision) -> Self | None:
        """The ledger with the next entry claimed, or None if another writer claimed it."""
        entry = Entry(
            **dict(decision),
            **dict(current_actor(store)),
            number=self.length + 1,
            previous=self.hashes[self.length],
            at=max([datetime.now(UTC), *(entry.at for entry in self.entries[-1:])]),
        )
        key, content = entry_key(entry.number), entry.model_dump_json(indent=1).encode()
        # A put that was retried may have lost to its own first try.
        if not store.ledger.create_exclusive(key, content) and (store.ledger.read(key) != content):
            return None
        hashes = self.hashes | {entry.number: bytes_digest(content)}
        return replace(self, entries=[*self.entries, entry], hashes=hashes)


def current_state(store: Store) -> State:
    """From the end of the chain alone, so that loading a model stays quick."""
    return Ledger.read(store, last=2).state


def entry_key(number: int) -> str:
    return f"{LEDGER}{number:08}.json"


def current_actor(store: Store) -> Actor:
    stated = one_line(os.environ.get("RADSUM_ACTOR", ""))
    if user := signed_in_user(store):
        return Actor(who=one_line(user), signed_in=True, stated=stated)
    login = login_name()
    return Actor(who=stated or f"{login}@{socket.gethostname()}", login=login)


def one_line(text: str) -> str:
    """A line break or a terminal's escape in a person's words could pass for another entry."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def _ours(key: str) -> bool:
    number = key.removeprefix(LEDGER).removesuffix(".json")
    return number.isdecimal() and key == entry_key(int(number))


def _head(store: Store) -> str:
    if not store.is_unmade:
        with suppress(MissingError):
            return str(store.client.get_registered_model(ENSEMBLE).tags.get(HEAD_TAG, "0:"))
    return "0:"
