"""Finds registered models, their files and their records."""

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from graphlib import TopologicalSorter
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..data.dataset import Dataset, Split
from ..errors import InputError, RadsumError
from ..storage.digests import bytes_digest
from ..storage.workspace import MissingError
from .artifacts import read_bytes, verified_folder
from .ledger import Ledger, current_state
from .patients.exclusions import excluded
from .patients.index import Patients
from .pyfunc_model import RECORD
from .records import Record, parse
from .refs import CHALLENGER, CHAMPION, ENSEMBLE, Candidate, Check, ModelRef
from .store import Store, every_page

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

DIGEST_TAG = "radsum.digest"
RECORD_TAG = "radsum.record"
IDENTITY_TAG = "radsum.identity"
EVALUATION_TAG = "radsum.evaluation"
FREED_TAG = "radsum.freed"
RETRAIN_TAG = "radsum.must_retrain"
CARD = "card.md"
_READER = "radsum-reader"

Model = ModelRef | Candidate
M = TypeVar("M", bound=Model)


def champion(store: Store, name: str = ENSEMBLE) -> ModelRef | None:
    return current_state(store).champions().get(name)


def aliases(store: Store) -> dict[str, ModelRef]:
    """The ensemble's aliases, as the ledger has them."""
    state = current_state(store)
    named = {CHAMPION: state.champion, CHALLENGER: state.challenger}
    return {alias: ref for alias, ref in named.items() if ref}


def resolve(store: Store, alias_or_version: str | int, name: str = ENSEMBLE) -> ModelRef:
    wanted = str(alias_or_version)
    if wanted == CHAMPION:
        if ref := champion(store, name):
            return ref
        raise InputError(
            f"{name} has no champion in {store.workspace.location}. "
            "`radsum run` trains one, and `radsum models` shows what there is."
        )
    if wanted == CHALLENGER and name == ENSEMBLE:
        if ref := aliases(store).get(wanted):
            return ref
    elif number := wanted if wanted.isdecimal() else mlflow_aliases(store, name).get(wanted):
        with suppress(MissingError):
            if 0 < int(number) < 2**31:
                return ref_of(store.client.get_model_version(name, str(int(number))))
    raise InputError(f"{name} has no version or alias {wanted!r}. See `radsum models`.")


def mlflow_aliases(store: Store, name: str) -> dict[str, int]:
    try:
        found = store.client.get_registered_model(name).aliases
    except MissingError:
        return {}
    return {alias: int(version) for alias, version in found.items()}


def versions(store: Store, name: str | None = None) -> list["ModelVersion"]:
    """The versions that radsum registered, under one name or all, oldest first."""
    query = f"name = '{name}'" if name else "name LIKE 'radsum-%'"
    found = every_page(partial(store.client.search_model_versions, query, max_results=1000))
    ours = (version for version in found if DIGEST_TAG in version.tags)
    return sorted(ours, key=lambda version: (version.name, int(version.version)))


def ref_of(version: "ModelVersion") -> ModelRef:
    if DIGEST_TAG not in version.tags:
        raise InputError(f"{version.name} version {version.version} was not made by radsum.")
    return ModelRef(name=version.name, version=version.version, digest=version.tags[DIGEST_TAG])


def version_of(store: Store, ref: ModelRef) -> "ModelVersion":
    try:
        return store.client.get_model_version(ref.name, str(ref.version))
    except MissingError:
        raise MissingError(f"MLflow no longer has {ref}.") from None


def location(store: Store, model: Model) -> str:
    uri = model.uri if isinstance(model, Candidate) else str(version_of(store, model).source)
    return store.located(uri)


def fetch(store: Store, ref: Model) -> Path:
    """The folder as it was registered, verified against its digest. Don't write to it."""
    if isinstance(ref, ModelRef) and is_freed(store, ref):
        raise MissingError(f"The files of {ref} are gone: `radsum gc` freed them.")
    return verified_folder(store, location(store, ref), ref.digest, str(ref))


def record_of(store: Store, ref: Model) -> Record:
    return _record(store, ref)[0]


def record_digest(store: Store, ref: Model) -> str:
    return _record(store, ref)[1]


def read_record(store: Store, ref: Model) -> tuple[Record, str]:
    """A model's record, as it is stored now, and its digest."""
    if isinstance(ref, Candidate):
        uri, expected = ref.uri, None
    else:
        version = version_of(store, ref)
        uri, expected = str(version.source), version.tags.get(RECORD_TAG, "")
    content = read_bytes(store, uri, RECORD)
    record, digest = parse(Record, content, f"The record of {ref}"), bytes_digest(content)
    if record.digest != ref.digest or expected not in (None, digest):
        raise RadsumError(f"The record of {ref} doesn't match its digest.")
    return record, digest


_record = lru_cache(maxsize=4096)(read_record)


def parts_of(store: Store, ref: Model) -> list[ModelRef]:
    return list(record_of(store, ref).parents)


def records_behind(store: Store, models: Iterable[Model]) -> dict[Model, Record]:
    """The records of these models and of all their ancestors, each once, the nearest first."""
    found: dict[Model, Record] = {}
    waiting = deque(models)
    while waiting:
        if (model := waiting.popleft()) not in found:
            found[model] = record_of(store, model)
            waiting += found[model].parents
    return found


def ancestors(store: Store, ref: Model) -> list[ModelRef]:
    """Parts, their parents and so on, the nearest first."""
    records = records_behind(store, [ref]).values()
    return list(dict.fromkeys(parent for record in records for parent in record.parents))


def components(store: Store, ref: ModelRef) -> list[ModelRef]:
    """The nearest ancestor of each other name. It leaves out a part's earlier versions."""
    nearest = {ref.name: ref}
    for each in ancestors(store, ref):
        nearest.setdefault(each.name, each)
    return list(nearest.values())[1:]


def kept_for_good(store: Store, ledger: Ledger) -> set[ModelRef]:
    """The versions whose weights `gc` never frees: champions, their parts and the challenger.

    A part is let go once a champion's part has continued from it. Its ensemble has its own copy.
    """
    protected = ledger.protected()
    return protected - {
        parent for ref in protected for parent in parts_of(store, ref) if parent.name == ref.name
    }


def is_freed(store: Store, ref: ModelRef) -> bool:
    return FREED_TAG in version_of(store, ref).tags


def checks_of(store: Store, ref: ModelRef) -> list[Check]:
    return list(record_of(store, ref).checks)


def part_facts(store: Store, ref: ModelRef) -> dict[str, str]:
    return record_of(store, ref).facts


def dataset_of(store: Store, ref: Model) -> Dataset:
    if dataset := record_of(store, ref).dataset:
        return dataset
    raise InputError(f"{ref} is a part; only an ensemble has a dataset.")


def trained_on(store: Store, ref: Model) -> list[Split]:
    """The splits of reports that a model and all its ancestors learned from."""
    records = records_behind(store, [ref]).values()
    return list(dict.fromkeys(split for record in records for split in record.trained_on))


def must_retrain(store: Store, ref: Model) -> bool:
    """Whether it learned from a patient or a report that has since been excluded."""
    return bool(learners(store, [ref], excluded(store, Ledger.read(store))))


def learners(store: Store, refs: Sequence[M], hashes: set[str]) -> dict[M, set[str]]:
    """Which of these patients or reports each model learned from, itself or by an ancestor."""
    if not hashes:
        return {}
    patients, records = Patients(store.workspace), records_behind(store, refs)
    held = patients.find((s for each in records.values() for s in each.trained_on), hashes)
    held |= patients.find_in_corpora((s for each in records.values() for s in each.corpus), hashes)
    learned: dict[Model, set[str]] = {}
    parents_first = TopologicalSorter[Model]({ref: each.parents for ref, each in records.items()})
    for model in parents_first.static_order():
        record = records[model]
        learned[model] = set[str]().union(
            *(held[split] for split in record.trained_on + record.corpus),
            *(learned[parent] for parent in record.parents),
        )
    return {ref: learned[ref] for ref in refs if learned[ref]}


def old_check_warning(store: Store, ref: ModelRef) -> str | None:
    """What to tell the users of an ensemble from before the reader. None for a later one."""
    if any(part.name == _READER for part in parts_of(store, ref)):
        return None
    return (
        f"{ref} has the old rule-based check, which can call a serious finding normal. "
        "Retrain it with `radsum run`."
    )
