"""Where each version of the ensemble stands now, and how it came to, from the ledger."""

from collections.abc import Iterator, Sequence
from typing import Literal

from ...schema import Frozen
from ..ledger import Entry, State
from ..refs import ModelRef

Status = Literal[
    "champion", "challenger", "superseded", "rejected", "replaced", "rolled back", "not judged"
]

A_RUNS_REASON = "It passed the gate."  # A person's promotion has that person's reason.


class Standing(Frozen):
    status: Status = "not judged"
    summary: str = "The gate has given no verdict on it."
    forced: bool = False  # It last became champion against a check.


def is_automatic(entry: Entry) -> bool:
    return entry.action == "promoted" and entry.why == A_RUNS_REASON


def standings(entries: Sequence[Entry]) -> dict[ModelRef, Standing]:
    found: dict[ModelRef, Standing] = {}
    before = State()
    for entry in entries:
        for ref, status, summary in _moves(before, entry):
            forced = found.get(ref, Standing()).forced
            if status == "champion":
                forced = entry.forced or (forced and entry.action == "rollback")
            found[ref] = Standing(status=status, summary=summary, forced=forced)
        before = entry.state
    return found


def _moves(before: State, entry: Entry) -> Iterator[tuple[ModelRef, Status, str]]:
    after, model, day = entry.state, entry.model, f"{entry.at.day} {entry.at:%B %Y}"
    asked = f"{entry.who} on {day}: “{entry.why}”"
    waiting = before.challenger if before.challenger != before.champion else None
    if waiting and entry.action == "release":
        yield (
            waiting,
            "challenger",
            f"It passed the gate, and awaits approval. The hold ended {day}.",
        )
    if not model:
        return
    if waiting and waiting != after.challenger:
        by = f"version {model.version} took its place on {day}"
        yield waiting, "superseded", f"It passed the gate, but {by} before anyone approved it."
    if before.champion and before.champion != after.champion:
        if entry.action == "rollback":
            undone = f"It was rolled back to version {model.version} by {asked}"
            yield before.champion, "rolled back", undone
        else:
            until = f"It was champion until version {model.version} replaced it on {day}."
            yield before.champion, "replaced", until
    if entry.action == "rollback":
        yield (
            model,
            "champion",
            f"It was restored in a {'forced ' * entry.forced}rollback by {asked}",
        )
    elif entry.action == "challenger":
        yield model, "challenger", entry.why
    elif entry.action == "rejected":
        yield model, "rejected", f"It {_failed(entry)}, and was not promoted."
    elif is_automatic(entry):
        yield model, "champion", f"It passed the gate, and was promoted automatically on {day}."
    elif entry.action == "promoted":
        how = (
            f"{_failed(entry)}, but was forced"
            if entry.forced
            else "passed the gate, and was approved"
        )
        yield model, "champion", f"It {how} by {asked}"


def _failed(entry: Entry) -> str:
    assert entry.verdict
    return f"failed {len(entry.verdict.failures)} of the gate's {len(entry.verdict.checks)} checks"
