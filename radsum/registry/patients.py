"""Who a split holds, and who is excluded, as keyed hashes in the workspace."""

import hmac
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from ..data.dataset import Split, load_split
from ..errors import InputError
from ..report import Report
from ..schema import Frozen
from ..storage.workspace import MissingError, Workspace
from .ledger import actor
from .records import parse

Kind = Literal["patient", "report"]

KEY_VARIABLE = "RADSUM_LINEAGE_KEY"
_KEY = "lineage/key"
_KEY_PRINT = "lineage/key-print"
_MEMBERS = "lineage/members/"
_CORPORA = "lineage/corpora-v1/"  # A hash to a line, since a corpus may not fit in memory.
_EXCLUDED = "lineage/excluded/"
_LEAST_KEY_LENGTH = 32


class _Members(Frozen):
    format: Literal[1] = 1
    hashes: list[str]


class Patients:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def hash(self, kind: Kind, identifier: str) -> str:
        message = f"{kind} {identifier.strip()}".encode(errors="replace")
        return hmac.digest(self._key, message, "sha256")[:16].hex()

    def index(self, split: Split) -> None:
        """Note who is in a split. The note outlives the split's text."""
        if not self._workspace.exists(_MEMBERS + split.digest):
            reports = load_split(self._workspace, split)
            members = _Members(hashes=sorted({h for each in reports for h in self.hashes(each)}))
            self._workspace.write(_MEMBERS + split.digest, members.model_dump_json().encode())

    def holding(self, splits: Iterable[Split], hashes: set[str]) -> set[Split]:
        """The splits that hold any of these patients or reports."""
        return {split for split in set(splits) if hashes and hashes & self._members(split)}

    def corpora_holding(self, corpora: Iterable[Split], hashes: set[str]) -> set[Split]:
        """The same for corpora. One that was stored without an index names nobody."""
        wanted, found = {f"{each}\n".encode() for each in hashes}, set()
        for corpus in set(corpora):
            with suppress(MissingError), self._workspace.open(_CORPORA + corpus.digest) as lines:
                if not wanted.isdisjoint(lines):
                    found.add(corpus)
        return found

    def exclude(self, kind: Kind, identifier: str) -> None:
        note = {"format": 1, "kind": kind, "who": actor(), "at": datetime.now(UTC).isoformat()}
        key = _EXCLUDED + self.hash(kind, identifier)
        self._workspace.create_exclusive(key, json.dumps(note).encode())

    def excluded(self) -> set[str]:
        return {key.removeprefix(_EXCLUDED) for key in self._workspace.list(_EXCLUDED)}

    def exclusion_filter(self) -> Callable[[Report], bool]:
        """True for a report that no run may use."""
        excluded = self.excluded()
        return lambda report: bool(excluded) and not excluded.isdisjoint(self.hashes(report))

    def hashes(self, report: Report) -> Iterator[str]:
        if report.patient_id:
            yield self.hash("patient", report.patient_id)
        if report.has_id:
            yield self.hash("report", report.id)

    def _members(self, split: Split) -> set[str]:
        content = self._workspace.read(_MEMBERS + split.digest)
        return set(parse(_Members, content, f"The index of split {split.digest[:12]}").hashes)

    @cached_property
    def _key(self) -> bytes:
        """Under another key every look-up would find nobody, so the first key's print is kept."""
        workspace = self._workspace
        key = os.environ.get(KEY_VARIABLE, "").encode()
        if key and len(key) < _LEAST_KEY_LENGTH:
            raise InputError(f"{KEY_VARIABLE} needs at least {_LEAST_KEY_LENGTH} characters.")
        if not key and not workspace.exists(_KEY_PRINT):
            workspace.create_exclusive(_KEY, os.urandom(32).hex().encode())
        if not key and workspace.exists(_KEY):
            key = workspace.read(_KEY)
        fingerprint = hmac.digest(key, b"print", "sha256").hex().encode()
        if not workspace.exists(_KEY_PRINT):
            workspace.create_exclusive(_KEY_PRINT, fingerprint)
        if workspace.read(_KEY_PRINT) != fingerprint:
            raise InputError(f"Set {KEY_VARIABLE} to the key that this workspace was indexed with.")
        return key


class CorpusIndex:
    """Notes who is in a corpus while it is read, for its stored documents keep no ids."""

    def __init__(self, workspace: Workspace, scratch: Path) -> None:
        self._workspace, self._patients = workspace, Patients(workspace)
        self._path = scratch / "corpus-index"
        self._file = self._path.open("w")

    def add(self, report: Report) -> None:
        self._file.writelines(f"{each}\n" for each in self._patients.hashes(report))

    def save(self, corpus: Split) -> None:
        self._file.flush()
        self._workspace.upload(self._path, _CORPORA + corpus.digest)

    def close(self) -> None:
        self._file.close()
