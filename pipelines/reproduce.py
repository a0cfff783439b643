"""Computes a version again from its record, and compares the digests. It stores nothing.

Each model starts from its recorded parents, so that one difference does not hide the others.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from .. import progress
from ..data.dataset import Dataset, Split
from ..errors import InputError, RadsumError
from ..registry import records
from ..registry.artifacts import read_bytes, scratch_folder
from ..registry.ledger import Ledger
from ..registry.models import (
    ancestors,
    dataset_of,
    is_freed,
    must_retrain,
    record_of,
    ref_of,
    versions,
)
from ..registry.patients.exclusions import excluded
from ..registry.patients.index import Patients
from ..registry.records import Record
from ..registry.refs import ENSEMBLE, ModelRef
from ..registry.store import Store
from ..registry.tracking.machine import hardware, recorded_hardware
from ..runs.config.settings import RunSettings
from ..runs.parts.fitting import checkpoint_key
from ..runs.parts.warm_start import CHAIN_FACT
from ..runs.run import Replayed, Run, Step, StepKey, Untracked
from ..schema import Frozen
from ..steps.assemble import assemble
from ..steps.pretrain import pretrain
from ..steps.train_predictor import train_predictor
from ..steps.train_reader import train_reader
from ..steps.train_router import train_router
from ..steps.train_summarizer import train_summarizer
from ..steps.train_writer import train_writer
from ..storage.digests import differing_files, file_digests, json_digest, stream_digest
from ..storage.workspace import MissingError

_SUMMARIZER = "summarizer-"
_NEEDED_PARTS = ("reader", "writer", "predictor")


class Reproduced(Frozen):
    name: str
    version: int
    recorded: str
    reproduced: str
    matches: bool
    differing_files: list[str]
    differences: list[str]  # In code, libraries, hardware or inputs, whether or not it matches.


class Reproduction(Frozen):
    version: int
    matches: bool
    models: list[Reproduced]


@dataclass(frozen=True)
class _Recorded:
    ref: ModelRef
    record: Record
    dataset: Dataset
    settings: RunSettings


def reproduce(
    store: Store, version: ModelRef, only: Sequence[str] = (), *, with_ancestors: bool = False
) -> Reproduction:
    """`only` names the models to compute. Every refusal comes before any training."""
    first_seen = _first_versions(store, version)
    if not {f"radsum-{name}" for name in _NEEDED_PARTS} <= {each.name for each in first_seen}:
        release = record_of(store, version).origin.libraries.get("radsum", "unknown")
        raise InputError(f"{version} was made by radsum {release}, whose steps were different.")
    parts = record_of(store, version).parents
    chosen = [
        ref
        for ref, first in first_seen.items()
        if with_ancestors or ref in parts or first == version
    ]
    names = {ref.name.removeprefix("radsum-") for ref in chosen}
    wanted = {name.removeprefix("radsum-") for name in only} or names
    if not wanted <= names:
        raise InputError(f"--part must be one of {', '.join(sorted(names))}.")
    planned = [
        _recorded(store, ref, first_seen[ref])
        for ref in chosen
        if ref.name.removeprefix("radsum-") in wanted
    ]
    for each in planned:
        _check_inputs(store, each)
    models = [_compute(store, each) for each in planned]
    return Reproduction(
        version=version.version, matches=all(each.matches for each in models), models=models
    )


def _first_versions(store: Store, version: ModelRef) -> dict[ModelRef, ModelRef]:
    """The version and all behind it, each with the first version that had it, and so its data."""
    first = dict.fromkeys([*reversed(ancestors(store, version)), version], version)
    for earlier in reversed([ref_of(each) for each in versions(store, ENSEMBLE)]):
        if earlier.version < version.version:
            with suppress(MissingError):
                first |= {ref: earlier for ref in ancestors(store, earlier) if ref in first}
    return first


def _recorded(store: Store, ref: ModelRef, first: ModelRef) -> _Recorded:
    """The run's settings, with the step's own over them: a search may have chosen those."""
    record = record_of(store, ref)
    origin = record.origin
    try:
        run = store.client.get_run(origin.pipeline_run)
        values = json.loads(read_bytes(store, run.info.artifact_uri, "settings.json"))
    except MissingError:
        raise RadsumError(f"{ref} can't be reproduced: its run's settings are gone.") from None
    values.pop("format", None)
    name = "ensemble" if ref.name == ENSEMBLE else origin.step.partition("-")[0]
    section = values[name]
    section |= {key: value for key, value in origin.settings.items() if key in section}
    if revision := record.facts.get("base_model_revision"):
        section["revision"] = revision
    if name == "pretrain":
        section["refresh"] = True  # Else it would give the champion's.
        values["summarizer"]["revision"] = revision  # It pretrains only the summarizer's own base.
    try:
        settings = RunSettings.model_validate(values)
    except ValidationError:
        raise InputError(f"{ref} has settings that this release of radsum lacks.") from None
    return _Recorded(ref, record, dataset_of(store, first), settings)


def _check_inputs(store: Store, recorded: _Recorded) -> None:
    ref, record = recorded.ref, recorded.record
    splits = _splits_read(store, recorded)
    hashes = excluded(store, Ledger.read(store))
    refusal = f"{ref} can't be reproduced:"
    for split in splits:
        try:
            with store.workspace.open_blob(split.digest) as blob:
                fault = "" if stream_digest(blob) == split.digest else "was changed"
        except MissingError:
            fault = "is gone, perhaps freed by `radsum gc`"
        if fault:
            raise RadsumError(f"{refusal} its data snapshot {split.digest[:12]} {fault}.")
    reports = splits.difference(record.corpus)
    if hashes and (
        must_retrain(store, ref) or any(Patients(store.workspace).find(reports, hashes).values())
    ):
        raise RadsumError(f"{refusal} its data holds a patient or report that is now excluded.")
    for parent in record.parents:
        if is_freed(store, parent):
            raise RadsumError(f"{refusal} it is made from {parent}, which `radsum gc` has freed.")


def _splits_read(store: Store, recorded: _Recorded) -> set[Split]:
    record = recorded.record
    inputs = record.origin.inputs.values()
    held_out = (splits.validation for splits in recorded.dataset.sources.values())
    found = {*record.trained_on, *record.corpus}
    # Pretraining reads validation reports without naming them among its inputs.
    found.update(s for s in held_out if s.digest in inputs or record.origin.step == "pretrain")
    if CHAIN_FACT in record.facts:  # What is new is told from what the parent learned.
        found.update(record_of(store, record.parents[0]).trained_on)
    return found


class _Comparing(Step):
    """Notes the digests of what the step made, where a run would register it."""

    files: dict[str, str]

    def register_part(self, name: str, folder: Path, **_: Any) -> Any:
        self.files = file_digests(folder)

    def log_ensemble(self, folder: Path, **_: Any) -> Any:
        self.files = file_digests(folder)


def _compute(store: Store, recorded: _Recorded) -> Reproduced:
    ref, record = recorded.ref, recorded.record
    run = Run(id="reproduce", settings=recorded.settings, replay=ref)
    with progress.step(str(ref)), scratch_folder() as scratch:
        replayed = _replayed(run, recorded)
        # Under another identity, so that it neither resumes nor deletes a run's checkpoint.
        key = replace(replayed.key, name=os.urandom(8).hex())
        step = _Comparing(run, key, Untracked(store, run.id), scratch)
        try:
            replayed.work(step)
        finally:
            store.workspace.delete(checkpoint_key(step))
    digest = json_digest(step.files)
    return Reproduced(
        name=ref.name,
        version=ref.version,
        recorded=ref.digest,
        reproduced=digest,
        matches=digest == ref.digest,
        differing_files=differing_files(record.files, step.files),
        differences=list(_differences(store, record.origin, replayed.key)),
    )


def _replayed(run: Run, recorded: _Recorded) -> Replayed:
    """Calls the step that made the model, which hands back its work undone."""
    dataset, record = recorded.dataset, recorded.record
    step, parents = record.origin.step, record.parents
    try:
        if step == "assemble":
            named = {each.name.removeprefix("radsum-"): each for each in parents}
            reader, writer, predictor = (named[name] for name in _NEEDED_PARTS)
            assemble(run, dataset, parents, reader, writer, predictor, named.get("router"))
        elif step.startswith(_SUMMARIZER):
            train_summarizer(
                run, dataset, step.removeprefix(_SUMMARIZER), next(iter(parents), None)
            )
        elif step == "writer":
            train_writer(run)
        else:
            steps = {"reader": train_reader, "predictor": train_predictor, "router": train_router}
            (steps | {"pretrain": pretrain})[step](run, dataset)
    except Replayed as replayed:
        return replayed
    raise RadsumError(f"With its recorded settings, the step {step} no longer makes a model.")


def _differences(store: Store, origin: records.Origin, key: StepKey) -> Iterator[str]:
    if key.code != origin.code:
        commits = f" (commit {origin.commit[:12]} then)" if origin.commit else ""
        yield f"code: the step's code has changed{commits}"
    yield from _changes("library", origin.libraries, records.library_versions())
    if origin.image != records.image():
        yield f"image: {origin.image or 'none'} then, {records.image() or 'none'} now"
    then: dict[str, str] = {}
    with suppress(MissingError):
        then = recorded_hardware(store.client.get_run(origin.step_run).data.tags)
    yield from _changes("hardware", then, hardware()) if then else ["hardware: it was not recorded"]
    yield from _changes("setting", origin.settings, key.json_settings)
    inputs = dict(key.inputs)
    inputs.pop("upstream", None)  # A warm start's record names only the part that it went on from.
    yield from _changes("input", origin.inputs, inputs)


def _changes(kind: str, then: Mapping[str, object], now: Mapping[str, object]) -> Iterator[str]:
    for name in sorted(then.keys() & now.keys()):
        if then[name] != now[name]:
            yield f"{kind} {name}: {then[name]} then, {now[name]} now"
