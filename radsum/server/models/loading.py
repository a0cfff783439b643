"""Loads a version in isolation from its stored files, and unloads it with its code."""

import gc
import json
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from ...data.settings import ReadSettings
from ...drafting import Model, Refusal, read_record
from ...errors import RadsumError
from ...inference.batch import draftable
from ...inference.bundle import load_bundle, unload_bundles
from ...inference.layout import MANIFEST_FILE
from ...registry.models import dataset_of, fetch, old_check_warning
from ...registry.refs import ModelRef
from ...registry.store import Store
from ...report import Report, Unreadable
from ...storage.digests import folder_digest
from ...storage.workspace import disk_errors
from .. import examples
from ..messages import ServedDraft

Numbered = tuple[int, Mapping[str, object]]  # A record with its position in the request, from 1.


@dataclass(frozen=True)
class LoadedModel(Model):
    ref: ModelRef
    reranker: str
    warning: str | None

    def answer(
        self, records: Sequence[Numbered]
    ) -> list[tuple[Report | Unreadable, ServedDraft | Refusal]]:
        reports = list(map(read, records))
        rows: list[Any] = list(self.draft(reports))
        for report, row in zip(reports, rows, strict=True):
            if isinstance(report, Report) and "impression" in row:
                row["findings"] = report.findings
        return list(zip(reports, rows, strict=True))


def read(numbered: Numbered) -> Report | Unreadable:
    number, record = numbered
    return draftable(read_record(record, number, ReadSettings()))


class Loader:
    """Gives each loaded version its own folder in `scratch`, and so its own Python modules."""

    def __init__(self, store: Store, scratch: Path) -> None:
        self._store, self._scratch = store, scratch
        self._folders: set[Path] = set()
        self._alive: WeakValueDictionary[Path, LoadedModel] = WeakValueDictionary()

    def load(self, ref: ModelRef) -> LoadedModel:
        """Loads from a private copy, which is then deleted.

        Weights are memory-mapped, so truncating a shared file would crash the process, and
        overwriting one would change the drafts.
        """
        stored, warning = fetch(self._store, ref), old_check_warning(self._store, ref)
        with disk_errors(self._scratch):
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            self._folders.add(folder)
            copy = shutil.copytree(stored, folder / "bundle", copy_function=shutil.copyfile)
        if folder_digest(copy) != ref.digest:
            raise RadsumError(f"The files of {ref} changed as they were read. Run `radsum audit`.")
        bundle = load_bundle(copy)
        # Parts load lazily, so run each one before the copy is deleted.
        for source in (None, *bundle.sources):
            bundle.trace([Report("1", examples.CT_FINDINGS)], source)
        reranker = json.loads((copy / MANIFEST_FILE).read_bytes())["settings"]["reranker"]
        # Renamed first, because NFS can't remove a folder that holds a mapped file.
        shutil.rmtree(copy.rename(folder / "deleted"), ignore_errors=True)
        copy.symlink_to(stored.resolve())  # For word lists that are read later, on demand.
        control = dataset_of(self._store, ref).control
        model = LoadedModel(ref.version, bundle, ref, reranker, warning, control=control)
        self._alive[folder] = model
        return model

    def unload_all_but(self, kept: Iterable[LoadedModel]) -> None:
        """A model that a request still holds is left for a later call."""
        if len(self._folders) > len(set(kept)):
            gc.collect()  # A failed request holds its model in a reference cycle.
        for folder in self._folders - set(self._alive):
            unload_bundles(folder)
            shutil.rmtree(folder, ignore_errors=True)
            self._folders.remove(folder)
