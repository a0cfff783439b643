"""Frees old checkpoints, weights, data snapshots and drafts. Verdicts and the ledger stay."""

import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..progress import say
from ..storage.workspace import BLOBS, COLLECTING, PARTIAL, MissingError, Stored, home_path
from .artifacts import CACHE, abandoned_scratch, remove_scratch
from .drafts import rewrites
from .ledger import Ledger
from .models import (
    FREED_TAG,
    IDENTITY_TAG,
    components,
    kept_for_good,
    mlflow_aliases,
    records_behind,
    ref_of,
    versions,
)
from .pyfunc_model import FILES
from .refs import ENSEMBLE, ModelRef
from .store import Store, every_page
from .tracking.reuse import OUTPUTS, RUNNING, STEPS, USED
from .tracking.run import REUSED_TAG

if TYPE_CHECKING:
    from mlflow.entities import Run

_CHECKPOINTS = "checkpoints/"
_DIGEST = re.compile(r"\b[0-9a-f]{64}\b")
_DELETED_TOO = 3  # ViewType.ALL. A run that is deleted in MLflow keeps its files.
_DAY = 86_400
_LONGEST_RUN = 30 * _DAY
_RENEW_SECONDS = 20


@dataclass(frozen=True)
class Garbage:
    kind: str
    name: str
    size: int
    free: Callable[[], object]


def collect(store: Store, keep_days: float, show: Callable[[list[Garbage]], None]) -> None:
    """Show what can go, then free it. Steps wait at their start until this is over."""
    with _collecting(store):
        garbage = find_garbage(store, keep_days)
        show(garbage)
        for each in garbage:
            each.free()


def find_garbage(store: Store, keep_days: float) -> list[Garbage]:
    """In the order to free it: what points to a thing goes before the thing."""
    return _Survey(store, keep_days).garbage()


class _Survey:
    def __init__(self, store: Store, keep_days: float) -> None:
        self._store, self._workspace = store, store.workspace
        running = list(filter(self._is_running, self._workspace.scan(RUNNING)))
        for lease in running:
            say(f"Sparing all that is newer than run {_name(lease)}, which has not ended.")
        self._cutoff = min([time.time() - keep_days * _DAY, *(each.modified for each in running)])
        self._used = {_name(s) for s in self._workspace.scan(USED) if s.modified >= self._cutoff}
        self._steps = {s: self._workspace.read(s.key).decode() for s in self._workspace.scan(STEPS)}
        self._versions = {ref_of(version): version for version in versions(store)}
        self._kept = self._kept_digests()

    def garbage(self) -> list[Garbage]:
        blobs = [each for each in self._old(BLOBS) if _name(each) not in self._kept]
        weights = list(self._weights())
        lost = {*map(_name, blobs), *(word for words, _ in weights for word in words)}
        steps = [
            stored
            for stored, text in self._steps.items()
            if _name(stored) not in self._used and lost.intersection(re.findall(r"\w+", text))
        ]
        keyed = {
            "step result": steps,
            "checkpoint": [s for s in self._old(_CHECKPOINTS) if _name(s) not in self._used],
            "data snapshot": blobs,
            "cached outputs": [s for s in self._old(OUTPUTS) if _name(s) not in self._kept],
            "leftover": [s for s in self._workspace.scan(PARTIAL) if self._abandoned(s.modified)],
        }
        return [
            *(
                Garbage(kind, each.key, each.size, partial(self._workspace.delete, each.key))
                for kind, found in keyed.items()
                for each in found
            ),
            *(Garbage("drafts", r.folder, r.freed, r.apply) for r in rewrites(self._store)),
            *self._local_folders(),
            *(garbage for _, garbage in weights),
        ]

    def _kept_digests(self) -> set[str]:
        """The weights that are spared, and the data of those models and all their ancestors."""
        store, kept = self._store, set(self._used)
        for stored, text in self._steps.items():
            if _name(stored) in self._used:
                kept.update(_DIGEST.findall(text))
        names = {ref.name for ref in self._versions}
        aliased = {name: set(mlflow_aliases(store, name).values()) for name in names}
        ledger = Ledger.read(store)
        in_use = {ref for ref in (ledger.state.champion, ledger.state.challenger) if ref} | {
            ref
            for ref, version in self._versions.items()
            if ref.digest in kept
            or version.tags[IDENTITY_TAG] in kept
            or ref.version in aliased[ref.name]
        }
        parts = (components(store, ref) for ref in in_use if ref.name == ENSEMBLE)
        spared = kept_for_good(store, ledger).union(in_use, *parts)
        records = records_behind(store, spared).values()
        mentioned = {d for record in records for d in _DIGEST.findall(record.model_dump_json())}
        data = mentioned - {ref.digest for ref in self._versions}
        return kept | data | {ref.digest for ref in spared}

    def _weights(self) -> Iterator[tuple[set[str], Garbage]]:
        """Found by run, since a killed step may have stored a model that has no version."""
        store = self._store
        by_uri = {store.located(str(each.source)): ref for ref, each in self._versions.items()}
        search = partial(store.client.search_runs, [store.experiment_id])
        runs: list[Run] = every_page(partial(search, run_view_type=_DELETED_TOO))
        for run in runs:
            identity = run.data.tags.get(IDENTITY_TAG)
            if not identity or identity in self._used or REUSED_TAG in run.data.tags:
                continue
            for folder in store.artifacts(run.info.artifact_uri).list_artifacts(""):
                uri = store.located(f"{run.info.artifact_uri}/{folder.path}")
                ref = by_uri.get(uri)
                if not folder.is_dir or (ref and ref.digest in self._kept):
                    continue
                if size := self._size(uri, FILES):
                    name = str(ref or f"{folder.path} of run {run.info.run_id}")
                    words = {run.info.run_id, ref.digest} if ref else {run.info.run_id}
                    yield words, Garbage("weights", name, size, partial(self._free, uri, ref))

    def _free(self, uri: str, ref: ModelRef | None) -> None:
        if ref:
            self._store.client.set_model_version_tag(ref.name, str(ref.version), FREED_TAG, "true")
        self._store.artifacts(uri).delete_artifacts(FILES)

    def _size(self, uri: str, path: str) -> int:
        listed = self._store.artifacts(uri).list_artifacts(path)
        return sum(self._size(uri, f.path) if f.is_dir else f.file_size or 0 for f in listed)

    def _local_folders(self) -> Iterator[Garbage]:
        for folder in abandoned_scratch():
            with suppress(FileNotFoundError):
                free = partial(remove_scratch, folder)
                yield Garbage("leftover", str(folder), _folder_size(folder), free)
        for folder in sorted((home_path() / CACHE).glob("*")):
            with suppress(FileNotFoundError):
                if self._abandoned(folder.stat().st_mtime) and folder.name not in self._kept:
                    free = partial(shutil.rmtree, folder, ignore_errors=True)
                    yield Garbage("cached weights", str(folder), _folder_size(folder), free)

    def _old(self, prefix: str) -> list[Stored]:
        return [each for each in self._workspace.scan(prefix) if each.modified < self._cutoff]

    def _abandoned(self, modified: float) -> bool:
        """Commands other than runs use temporary files too, and announce nothing."""
        return modified < min(self._cutoff, time.time() - 3600)

    def _is_running(self, lease: Stored) -> bool:
        with suppress(MissingError):
            info = self._store.client.get_run(_name(lease)).info
            open_in_mlflow = (info.status, info.lifecycle_stage) == ("RUNNING", "active")
            return open_in_mlflow and time.time() - lease.modified < _LONGEST_RUN
        return False


def _folder_size(folder: Path) -> int:
    folder.lstat()  # Its owner may have just removed it.
    return sum(file.lstat().st_size for file in folder.rglob("*"))


def _name(stored: Stored) -> str:
    return stored.key.split("/")[1]


@contextmanager
def _collecting(store: Store) -> Iterator[None]:
    """A step marks what it uses and then looks for this marker; we do the two the other way."""
    marker, over = COLLECTING + os.urandom(8).hex(), threading.Event()

    def renew() -> None:
        while not over.wait(_RENEW_SECONDS):
            store.workspace.write(marker, b"")

    store.workspace.write(marker, b"")
    renewer = threading.Thread(target=renew)
    renewer.start()
    try:
        yield
    finally:
        over.set()
        renewer.join()
        store.workspace.delete(marker)
