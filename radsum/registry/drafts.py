"""The record of drafts, in the workspace. Each write is a new file, so writers never conflict."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from typing import Literal

from ..report import Report
from ..schema import Frozen
from ..storage.workspace import MissingError, Stored, Workspace
from .ledger import Ledger
from .patients.exclusions import excluded
from .records import parse
from .store import Store

DRAFTS = "drafts/"
_READERS = 16  # S3 is slow for each file, and quick for many at once.
_LISTINGS = 3  # A file that `gc` merges meanwhile is in the next listing, under another name.

# The radiologist saw it; it was withheld from a control patient's; or it is the challenger's.
Role = Literal["shown", "control", "shadow"]


@dataclass(slots=True, repr=False)
class RecordedDraft:
    report_id: str
    report: str  # The keyed hashes by which the ledger excludes them.
    patient: tuple[str, ...]  # One for each id that the report gave its patient.
    findings: str  # A digest, which tells the last of several drafts from one of other findings.
    at: float
    keep_until: float
    version: int
    source: str
    role: Role
    text: str  # Empty once it has expired. That the report was drafted is known for ever.

    @property
    def people(self) -> tuple[str, ...]:
        return self.report, *self.patient


class _Segment(Frozen):
    format: Literal[1] = 1
    drafts: list[RecordedDraft]


@dataclass(frozen=True, repr=False)
class Rewrite:
    """One day's files, to be merged into one without what may no longer be kept."""

    workspace: Workspace
    folder: str
    files: Sequence[Stored]
    gone: set[str]
    freed: int

    def apply(self) -> None:
        """The new file comes first, so a reader may see a draft twice but never miss one."""
        if kept := _merged(self.workspace, self.files, self.gone):
            _write(self.workspace, self.folder, kept)
        for each in self.files:
            self.workspace.delete(each.key)


def findings_digest(report: Report) -> str:
    findings = report.with_addendum().findings.encode(errors="replace")
    return hashlib.sha256(findings).hexdigest()[:16]


def write_drafts(workspace: Workspace, drafts: Sequence[RecordedDraft]) -> None:
    _write(workspace, f"{DRAFTS}{datetime.now(UTC):%Y-%m-%d}", drafts)


def read_drafts(store: Store) -> Iterator[RecordedDraft]:
    """In no order, without excluded people or expired text, whether or not `gc` has run."""
    workspace, seen = store.workspace, set[str]()
    keys = workspace.list(DRAFTS)
    gone = excluded(store, Ledger.read(store)) if keys else set()
    for _ in range(_LISTINGS):
        if not keys:
            return
        yield from _retained(_read_all(workspace, keys), gone)
        seen.update(keys)
        keys = [key for key in workspace.list(DRAFTS) if key not in seen]


def rewrites(store: Store) -> Iterator[Rewrite]:
    """The days that have several files, expired text, or drafts of excluded people."""
    workspace = store.workspace
    stored = workspace.scan(DRAFTS)
    gone = excluded(store, Ledger.read(store)) if stored else set()
    for folder, group in groupby(stored, lambda each: each.key.rpartition("/")[0]):
        files = list(group)
        kept = _merged(workspace, files, gone)
        freed = sum(each.size for each in files) - (len(_encode(kept)) if kept else 0)
        if freed > 0:
            yield Rewrite(workspace, folder, files, gone, freed)


def _merged(workspace: Workspace, files: Sequence[Stored], gone: set[str]) -> list[RecordedDraft]:
    """Without the repeats that a retried write, or two merges at once, leave behind."""
    drafts = _retained(_read_all(workspace, [each.key for each in files]), gone)
    return list({(each.report, each.at, each.role): each for each in drafts}.values())


def _retained(drafts: Iterable[RecordedDraft], gone: set[str]) -> Iterator[RecordedDraft]:
    now = time.time()
    for draft in drafts:
        if draft.keep_until <= now:
            draft.text = ""
        if gone.isdisjoint(draft.people):
            yield draft


def _encode(drafts: Sequence[RecordedDraft]) -> bytes:
    return _Segment(drafts=list(drafts)).model_dump_json().encode()


def _write(workspace: Workspace, folder: str, drafts: Sequence[RecordedDraft]) -> None:
    workspace.write(f"{folder}/{os.urandom(12).hex()}.json", _encode(drafts))


def _read_all(workspace: Workspace, keys: Sequence[str]) -> Iterator[RecordedDraft]:
    def read(key: str) -> list[RecordedDraft]:
        try:
            return parse(_Segment, workspace.read(key), f"{key} in the workspace").drafts
        except MissingError:
            return []

    with ThreadPoolExecutor(_READERS) as pool:
        for start in range(0, len(keys), _READERS):
            for drafts in pool.map(read, keys[start : start + _READERS]):
                yield from drafts
