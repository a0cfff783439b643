"""Backs up an embedded store while other commands use it.

radsum writes files first, then the database rows that name them, then the step results and ledger
entries that name those rows. Copying in the opposite order leaves nothing that points at nothing.
"""

import importlib.metadata
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from ...errors import InputError, RadsumError
from ...progress import Progress, say
from ...storage.workspace import (
    COLLECTING,
    PARTIAL,
    FolderWorkspace,
    MissingError,
    Stored,
    Workspace,
    disk_errors,
    home_path,
)
from ..drafts import DRAFTS
from ..ledger import HEAD_TAG, LEDGER
from ..relocation import ARTIFACTS, DATABASE
from ..store import Store
from ..tracking.reuse import RUNNING, STEPS
from .archive import MANIFEST, WORKSPACE, ArchiveWriter, BackupManifest, writing

_NOT_FILE_BY_FILE = (LEDGER, STEPS, PARTIAL, COLLECTING, RUNNING, "checkpoints/")
_ATTEMPTS = 3
_LEDGER_LOOKS = 10
_PAUSE_SECONDS = 0.5


class _DeletedMeanwhileError(Exception):
    """`radsum gc` or an exclusion has removed what the copied database may still name."""


def back_up(target: Path) -> BackupManifest:
    """The file appears whole or not at all, and never in place of another."""
    store = Store.open(create=False)
    home, workspace = home_path(), store.workspace
    if not store.is_embedded or not isinstance(workspace, FolderWorkspace):
        raise InputError(
            "`radsum backup` copies an embedded store, and this one uses a tracking server or S3. "
            "Back those up with their own tools, as docs/operations.md describes."
        )
    if os.path.lexists(target):
        raise InputError(f"{target} exists already. Give the backup a new name.")
    if any(target.resolve().is_relative_to(folder) for folder in (home, workspace.root)):
        raise InputError(f"{target} lies inside the store, and would be lost with it.")
    for _ in range(_ATTEMPTS):
        with (
            suppress(_DeletedMeanwhileError),
            disk_errors(target),
            tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as folder,
        ):
            with writing(partial := Path(folder, "backup.tar")) as archive:
                manifest = _copy(store, workspace, archive, Path(folder, DATABASE))
            partial.rename(target)
            return manifest
        say("Files were deleted while they were being copied, so the backup starts again.")
    raise RadsumError("Files kept being deleted during the backup. Try again after `radsum gc`.")


def _copy(
    store: Store, workspace: FolderWorkspace, archive: ArchiveWriter, database: Path
) -> BackupManifest:
    last_collection = _last_collection(workspace)
    workspace.wait_for_gc()
    for stored in workspace.scan(STEPS):
        with suppress(MissingError):
            _add_key(archive, workspace, stored)
    entries = _snapshot_with_ledger(store, database)
    for stored in entries:
        _add_key(archive, store.ledger, stored)
    with database.open("rb") as file:
        archive.add_file(DATABASE, file)

    kept = (key for key in workspace.list("") if not key.startswith(_NOT_FILE_BY_FILE))
    files = {f"{WORKSPACE}/{key}": workspace.root / key for key in kept}
    files |= {path.relative_to(home_path()).as_posix(): path for path in _artifacts(database)}
    progress = Progress("Files copied", len(files))
    for name, path in files.items():
        with disk_errors(path):
            try:
                file = path.open("rb")
            except FileNotFoundError:
                if name.startswith(f"{WORKSPACE}/{DRAFTS}"):  # Merged into a file not listed.
                    raise _DeletedMeanwhileError from None
                continue
        with file:
            archive.add_file(name, file)
        progress.advance()
    if _last_collection(workspace) != last_collection:
        raise _DeletedMeanwhileError

    manifest = BackupManifest(
        created=datetime.now(UTC),
        radsum=importlib.metadata.version("radsum"),
        ledger_entries=len(entries),
        files=archive.digests,
    )
    archive.add_bytes(MANIFEST, manifest.model_dump_json(indent=1).encode(), time.time())
    return manifest


def _last_collection(workspace: FolderWorkspace) -> int:
    """`radsum gc` adds and removes its marker in this folder, which changes the folder's time."""
    folder = workspace.root / COLLECTING
    return folder.stat().st_mtime_ns if folder.exists() else 0


def _add_key(archive: ArchiveWriter, workspace: Workspace, stored: Stored) -> None:
    archive.add_bytes(f"{WORKSPACE}/{stored.key}", workspace.read(stored.key), stored.modified)


def _snapshot_with_ledger(store: Store, copy: Path) -> list[Stored]:
    """Copies the database at a moment when it and the ledger agree, and gives those entries."""
    for looks_left in reversed(range(_LEDGER_LOOKS)):
        entries = list(store.ledger.scan(LEDGER))
        applied = _snapshot(home_path() / DATABASE, copy)
        if store.ledger.scan(LEDGER) == entries:
            if applied == len(entries):
                return entries
            if not looks_left:  # No command is at work on it: the store itself is like this.
                say("Warning: the store's ledger and MLflow disagree. Run `radsum audit`.")
                return entries
        time.sleep(_PAUSE_SECONDS)
    raise RadsumError("The ledger kept changing during the backup. Try again.")


def _snapshot(database: Path, copy: Path) -> int | None:
    """Gives the last ledger entry that the copy has followed."""
    try:
        with (
            disk_errors(copy.parents[1]),
            closing(sqlite3.connect(database, timeout=60)) as source,
            closing(sqlite3.connect(copy)) as target,
        ):
            source.backup(target)
            if target.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError
            query = "SELECT value FROM registered_model_tags WHERE key = ?"
            (head,) = target.execute(query, [HEAD_TAG]).fetchone() or ("0:",)
    except sqlite3.DatabaseError:
        raise RadsumError(f"{database} is damaged, so no backup was made.") from None
    number = head.partition(":")[0]
    return int(number) if number.isdecimal() else None


def _artifacts(database: Path) -> Iterator[Path]:
    """The files of the runs that this copy of the database knows."""
    with closing(sqlite3.connect(database)) as connection:
        runs = [run for (run,) in connection.execute("SELECT run_uuid FROM runs ORDER BY 1")]

    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            with disk_errors(error.filename):
                raise error

    for run in runs:
        root = home_path() / ARTIFACTS / run
        for folder, _, names in os.walk(root, onerror=refuse, followlinks=True):
            if Path(folder).name != "__pycache__":
                yield from (Path(folder, name) for name in sorted(names))
