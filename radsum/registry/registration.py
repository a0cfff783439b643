"""Stores a model with its record, and gives it a version."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..data.dataset import Dataset, Split
from ..errors import RadsumError
from ..storage.digests import file_digest, file_digests, json_digest
from ..storage.workspace import MissingError
from .aliases import realign_challenger
from .artifacts import put_files, scratch_folder, write_pyfunc, write_text
from .history import name_evaluation
from .ledger import current_actor
from .lineage.data import date_ranges
from .lineage.graph import lineage_of
from .lineage.views import card
from .models import (
    CARD,
    DIGEST_TAG,
    FREED_TAG,
    IDENTITY_TAG,
    RECORD_TAG,
    RETRAIN_TAG,
    location,
    must_retrain,
    record_digest,
    record_of,
    ref_of,
    versions,
)
from .patients.index import Patients
from .pyfunc_model import FILES, RECORD, VERSION
from .records import Origin, Record
from .refs import ENSEMBLE, Candidate, Check, ModelRef
from .relocation import local_path
from .store import Store

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion


def log_model(
    store: Store,
    name: str,
    folder: Path,
    origin: Origin,
    *,
    trained_on: Sequence[Split],
    parents: Sequence[ModelRef],
    checks: Sequence[Check] = (),
    facts: Mapping[str, str] | None = None,
    dataset: Dataset | None = None,
) -> Candidate:
    """Store a folder among its step's artifacts; an ensemble's goes inside a pyfunc."""
    files = file_digests(folder)
    if not files:
        raise RadsumError(f"{name} has no files to register.")
    corpus = tuple(split for split in trained_on if _is_corpus(store, split))
    reports = tuple(split for split in trained_on if split not in corpus)

    uri = f"{store.client.get_run(origin.step_run).info.artifact_uri}/{name}"
    stored = _stored_files(store, parents, set(files.values())) if local_path(uri) else {}
    sources = {f"{FILES}/{path}": stored.get(each, folder / path) for path, each in files.items()}
    with scratch_folder() as scratch:
        if name == ENSEMBLE:
            write_pyfunc(scratch, folder)
        wrapper = file_digests(scratch)
        put_files(store, uri, sources | {path: scratch / path for path in wrapper})
    record = Record(
        name=name,
        digest=json_digest(files),
        files=files,
        wrapper=wrapper,
        origin=origin,
        made_by=current_actor(store),
        trained_on=reports,
        corpus=corpus,
        parents=tuple(parents),
        checks=tuple(checks),
        facts=dict(facts or {}),
        dataset=dataset,
    )
    dates = date_ranges(store.workspace, (*reports, *record.source_splits.values()))
    record = record.model_copy(update={"dates": dates})
    patients = Patients(store.workspace)
    for split in (*record.trained_on, *record.tested_on):
        patients.index(split)
    write_text(store, uri, RECORD, record.model_dump_json(indent=1))
    return Candidate(run_id=origin.step_run, uri=uri, digest=record.digest)


def register_model(
    store: Store, candidate: Candidate, tags: Mapping[str, str] | None = None
) -> ModelRef:
    """Give a logged model a version, unless its step has given the same files one before."""
    record = record_of(store, candidate)
    same = {DIGEST_TAG: candidate.digest, IDENTITY_TAG: record.origin.identity}
    store.ensure_model(record.name)

    def matching() -> list["ModelVersion"]:
        found = versions(store, record.name)
        return [v for v in found if same.items() <= v.tags.items() and FREED_TAG not in v.tags]

    if not (found := matching()):
        all_tags = {**(tags or {}), **same, RECORD_TAG: record_digest(store, candidate)}
        source = location(store, candidate)
        store.client.create_model_version(record.name, source, candidate.run_id, all_tags)
        found = matching()
    version, *repeats = found
    for repeat in repeats:  # Runs that race all take the first version, so nobody has these.
        with suppress(MissingError):
            store.client.delete_model_version(repeat.name, repeat.version)
    ref = ref_of(version)
    if record.name == ENSEMBLE:
        write_text(store, str(version.source), VERSION, str(ref.version))
        name_evaluation(store, ref)
    else:
        realign_challenger(store, ref.name)
    if must_retrain(store, ref):  # Someone was excluded while it trained.
        store.client.set_model_version_tag(ref.name, str(ref.version), RETRAIN_TAG, "true")
    if CARD not in (each.path for each in store.artifacts(str(version.source)).list_artifacts("")):
        write_text(store, str(version.source), CARD, card(lineage_of(store, ref)))
    return ref


def _is_corpus(store: Store, split: Split) -> bool:
    """A corpus's lines are JSON strings, where reports are objects."""
    with store.workspace.open_blob(split.digest) as blob:
        return blob.read(1) == b'"'


def _stored_files(store: Store, models: Sequence[ModelRef], wanted: set[str]) -> dict[str, Path]:
    """The models' local files that have one of these digests: another model can link to them."""
    recorded = (
        (digest, root / FILES / path)
        for model in models
        for path, digest in record_of(store, model).files.items()
        if digest in wanted and (root := local_path(location(store, model)))
    )
    return {
        digest: path for digest, path in recorded if path.is_file() and file_digest(path) == digest
    }
