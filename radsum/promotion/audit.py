"""Checks the ledger, the models' files, scores and aliases against each other."""

import zipfile
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import ValidationError

from ..errors import InputError, RadsumError
from ..evaluation.summary import EvaluationSummary
from ..registry.aliases import stray_challenger, strays
from ..registry.artifacts import opened, read_bytes
from ..registry.history import evaluation_of
from ..registry.ledger import LEDGER, Ledger
from ..registry.lineage.people import wrong_marks
from ..registry.models import (
    CARD,
    FREED_TAG,
    Model,
    kept_for_good,
    read_record,
    records_behind,
    ref_of,
    versions,
)
from ..registry.pyfunc_model import FILES, RECORD, VERSION
from ..registry.records import Record
from ..registry.refs import ENSEMBLE, ModelRef
from ..registry.store import Store
from ..registry.tracking.reuse import STEPS, Finished
from ..schema import Frozen
from ..storage.digests import bytes_digest, differing_files, file_digests, stream_digest
from ..storage.workspace import MissingError, disk_errors

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion


class Audit(Frozen):
    format: Literal[1] = 1
    at: datetime
    head: str
    entries: int
    versions: int
    mismatches: list[str]
    unverified: list[str]  # Versions whose scores the workspace has no record of.


def audit(store: Store) -> Audit:
    ledger = Ledger.inspect(store)
    found = {ref_of(version): version for version in versions(store)}
    if not (found or ledger.length or ledger.faults):
        raise InputError(f"There is nothing to audit in {store.workspace.location}.")
    names = {ref.name for ref in found}
    mismatches = [*ledger.faults, *map(str, strays(store, ledger, names))]
    if ledger.applied < ledger.length:
        mismatches.append(
            f"MLflow has followed the ledger to entry {ledger.applied} of {ledger.length}."
        )
    judged = {entry.model for entry in ledger.entries if entry.model}
    mismatches += [
        f"The ledger has {ref} with digest {ref.digest[:12]}, but MLflow doesn't."
        for ref in sorted((judged | ledger.protected()) - found.keys(), key=str)
    ]
    for part in sorted(names - {ENSEMBLE}):
        try:
            if stray := stray_challenger(store, part):
                mismatches.append(str(stray))
        except RadsumError as error:
            mismatches.append(f"{part}@challenger: {error}")
    try:
        mismatches += [
            f"{ref} {'lacks' if wanted else 'wrongly has'} the mark `must retrain`."
            for ref, wanted in wrong_marks(store, ledger).items()
        ]
    except RadsumError as error:
        mismatches.append(f"Exclusions: {error}")
    inspector = _Inspector(store, ledger)
    for ref, version in found.items():
        try:
            mismatches.extend(inspector.mismatches(ref, version, found))
        except RadsumError as error:
            mismatches.append(f"{ref}: {error}")
    return Audit(
        at=datetime.now(UTC),
        head=ledger.head,
        entries=ledger.length,
        versions=len(found),
        mismatches=mismatches,
        unverified=inspector.unverified,
    )


class _Inspector:
    def __init__(self, store: Store, ledger: Ledger) -> None:
        self._store = store
        self._weights_due = ledger.protected()
        self._data_due: Container[Model] = self._weights_due
        with suppress(RadsumError):  # A record that is lost or changed has its own mismatch.
            self._data_due = records_behind(store, self._weights_due)
            self._weights_due = kept_for_good(store, ledger)
        self._pinned = {ref: d for entry in ledger.entries for ref, d in entry.records.items()}
        self._seen_splits: set[str] = set()
        self._evaluations = _evaluations(store)
        self.unverified: list[str] = []

    def mismatches(
        self, ref: ModelRef, version: "ModelVersion", registered: Container[ModelRef]
    ) -> Iterator[str]:
        record, digest = read_record(self._store, ref)
        for parent in record.parents:
            if parent not in registered:
                yield f"{ref}: it was made from {parent}, which MLflow no longer has."
        if self._pinned.get(str(ref), digest) != digest:
            yield f"{ref}: its record is not the one that the ledger has."
        if FREED_TAG not in version.tags or ref in self._weights_due:
            yield from self._files(ref, str(version.source), record)
        if ref in self._data_due:
            yield from self._splits(ref, record)
        if ref.name == ENSEMBLE:
            yield from self._scores(ref, version)

    def _scores(self, ref: ModelRef, version: "ModelVersion") -> Iterator[str]:
        evaluations = self._evaluations[ref.digest]
        if evaluation_of(version) in [summary for summary, _ in evaluations]:
            return
        # A step that ran again replaced its record, so only an earlier one can gainsay them.
        if any(started <= version.creation_timestamp for _, started in evaluations):
            yield f"{ref}: its scores are not those that its evaluation recorded."
        else:
            self.unverified.append(str(ref))

    def _files(self, ref: ModelRef, uri: str, record: Record) -> Iterator[str]:
        expected = record.wrapper | {f"{FILES}/{name}": d for name, d in record.files.items()}
        with opened(self._store, uri) as folder:
            actual = file_digests(folder)
        if VERSION in actual:
            expected[VERSION] = bytes_digest(str(ref.version).encode())
        for name in differing_files(expected, actual):
            if name not in (RECORD, CARD):
                fate = "changed" if name in expected else "added"
                yield f"{ref}: {name} was {fate if name in actual else 'removed'}."

    def _splits(self, ref: ModelRef, record: Record) -> Iterator[str]:
        splits = (*record.trained_on, *record.corpus, *record.tested_on)
        for digest in sorted({split.digest for split in splits} - self._seen_splits):
            self._seen_splits.add(digest)
            try:
                with self._store.workspace.open_blob(digest) as blob:
                    if stream_digest(blob) != digest:
                        yield f"{ref}: its data snapshot {digest[:12]} was changed."
            except MissingError:
                yield f"{ref}: its data snapshot {digest[:12]} was removed."


def _evaluations(store: Store) -> defaultdict[str, list[tuple[EvaluationSummary, int]]]:
    """What the `evaluate` steps left in the workspace, and when they began, by model digest."""
    found = defaultdict(list)
    for key in store.workspace.list(STEPS):
        with suppress(ValidationError, MissingError):  # Another step's, or freed meanwhile.
            finished = Finished.model_validate_json(store.workspace.read(key))
            summary = EvaluationSummary.model_validate(finished.result)
            run = store.client.get_run(finished.run_id)
            found[run.data.params.get("input.candidate", "")].append((summary, run.info.start_time))
    return found


def export(store: Store, result: Audit, path: Path) -> None:
    """The audit, the ledger and every record and card, as stored. No weights, no patient text."""
    files = {"audit.json": result.model_dump_json(indent=1).encode()}
    files |= {key: store.ledger.read(key) for key in store.ledger.list(LEDGER)}
    for version in versions(store):
        for name in (RECORD, CARD):
            with suppress(MissingError):
                content = read_bytes(store, str(version.source), name)
                files[f"models/{version.name}/{version.version}/{name}"] = content
    sums = "".join(f"{bytes_digest(content)}  {name}\n" for name, content in files.items())
    with disk_errors(path), zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (files | {"SHA256SUMS": sums.encode()}).items():
            archive.writestr(name, content)
