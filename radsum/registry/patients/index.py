"""Who a split holds, as keyed hashes in the workspace."""

import hmac
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

from ...data.dataset import Split, load_split
from ...errors import InputError
from ...report import Report
from ...schema import Frozen
from ...storage.workspace import MissingError, Workspace
from ..records import parse

Kind = Literal["patient", "report"]
Named = Sequence[tuple[Kind, str]]  # Each by its plain id.

KEY_VARIABLE = "RADSUM_LINEAGE_KEY"
_KEY = "lineage/key"
_KEY_PRINT = "lineage/key-print"
_MEMBERS = "lineage/members/"
_CORPORA = "lineage/corpora-v1/"  # A hash to a line, since a corpus may not fit in memory.
_LEAST_KEY_LENGTH = 32


class Person(Frozen):
    """A patient or a report, as the ledger may name one."""

    kind: Kind
    hash: str
    key_print: str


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
            members = _Members(hashes=sorted(self._members(split)))
            self._workspace.write(_MEMBERS + split.digest, members.model_dump_json().encode())

    def find(self, splits: Iterable[Split], hashes: set[str]) -> dict[Split, set[str]]:
        """Which of these patients or reports each split holds."""
        return {split: hashes & self._members(split) for split in set(splits)}

    def find_in_corpora(self, corpora: Iterable[Split], hashes: set[str]) -> dict[Split, set[str]]:
        """The same for corpora. One that was stored without an index names nobody."""
        wanted = {f"{each}\n".encode() for each in hashes}
        found = {corpus: set[str]() for corpus in corpora}
        for corpus, held in found.items():
            with suppress(MissingError), self._workspace.open(_CORPORA + corpus.digest) as lines:
                held.update(line.decode().strip() for line in wanted.intersection(lines))
        return found

    def hashes(self, report: Report) -> Iterator[str]:
        for patient in patient_ids(report):
            yield self.hash("patient", patient)
        if report.has_id:
            yield self.hash("report", report.id)

    def key_print(self) -> str:
        """Tells the key in use from any other, and gives nothing of it away."""
        key = os.environ.get(KEY_VARIABLE)
        return _print_of(key.encode()) if key else self.stored_key_print()

    def stored_key_print(self) -> str:
        exists = self._workspace.exists(_KEY_PRINT)
        return self._workspace.read(_KEY_PRINT).decode() if exists else ""

    def _members(self, split: Split) -> set[str]:
        try:
            content = self._workspace.read(_MEMBERS + split.digest)
        except MissingError:
            return {h for each in load_split(self._workspace, split) for h in self.hashes(each)}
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
        fingerprint = _print_of(key).encode()
        if not workspace.exists(_KEY_PRINT):
            workspace.create_exclusive(_KEY_PRINT, fingerprint)
        if workspace.read(_KEY_PRINT) != fingerprint:
            raise InputError(f"Set {KEY_VARIABLE} to the key that this workspace was indexed with.")
        return key


def patient_ids(report: Report) -> tuple[str, ...]:
    return tuple(filter(None, (report.patient_id, *report.other_patient_ids)))


def _print_of(key: bytes) -> str:
    return hmac.digest(key, b"print", "sha256").hex()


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
