"""A pipeline's run, and the harness that every step works in."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from .. import progress
from ..data.dataset import Dataset, Split
from ..errors import RadsumError
from ..failure import safe_error
from ..registry import records
from ..registry.artifacts import abandoned_scratch, remove_scratch, scratch_folder
from ..registry.ledger import Ledger
from ..registry.models import IDENTITY_TAG
from ..registry.refs import ENSEMBLE, Candidate, Check, ModelRef
from ..registry.registration import log_model, register_model
from ..registry.store import Store
from ..registry.tracking.reuse import (
    RUNNING,
    Finished,
    find_finished,
    identity,
    mark_used,
    save_finished,
)
from ..registry.tracking.run import KILLED_STEP_TAG, PARENT_TAG, REUSED_TAG, TrackedRun
from ..schema import Frozen
from ..storage.workspace import MissingError
from .config.settings import RunSettings
from .identity import code_digest
from .preview import DRY_RUN, Previewed, WorkNeeded, add_previewed

R = TypeVar("R")
NOTE_TAG = "radsum.note."


class Run(Frozen):
    id: str
    settings: RunSettings
    preview: bool = False  # Its steps give what they finished before, and start no work.
    replay: ModelRef | None = None  # Its step hands back the work that made this model.


def has_work(run: Run, step: Callable[[Run], object]) -> bool:
    """Whether the step would compute anything. Asking needs no GPU and records nothing."""
    try:
        step(run.model_copy(update={"preview": True}))
    except WorkNeeded:
        return True
    return False


def start_run(settings: RunSettings, tags: Mapping[str, str] | None = None) -> Run:
    _clear_scratch()
    store = Store.open()
    Ledger.read(store)  # A broken chain would stop the promotion: say so before any training.
    values = settings.model_dump(mode="json")
    tracked = TrackedRun.start(store, "pipeline", values, tags or {})
    store.workspace.write(RUNNING + tracked.id, b"")
    tracked.log_json("settings.json", {"format": 1, **values})
    return Run(id=tracked.id, settings=settings)


def skip_step(run: Run, step: str, why: str) -> None:
    if run.preview:
        add_previewed(Previewed(step, "skip", why))
    else:
        _note(run, step, f"skipped, because {why}")


def _note(run: Run, step: str, text: str) -> None:
    """Says how a step was done, or why it was not, in MLflow and in the run's summary."""
    TrackedRun(Store.open(), run.id).set_tag(NOTE_TAG + step, text)
    progress.note(f"{step}: {text}")


def finish_run(run: Run, failure: str | None, killed_step: str | None = None) -> None:
    tracked = TrackedRun(Store.open(), run.id)
    if killed_step:  # It may have died before it had a run of its own.
        tracked.set_tag(KILLED_STEP_TAG, killed_step)
    close_run(tracked, failure)


def close_run(tracked: TrackedRun, failure: str | None) -> None:
    """`failure` is stored as it is, so it must hold no patient text."""
    _clear_scratch()
    tracked.finish(failure)
    tracked.store.workspace.delete(RUNNING + tracked.id)


def _clear_scratch() -> None:
    for folder in abandoned_scratch():
        remove_scratch(folder)


@dataclass(frozen=True)
class StepKey:
    """All that a step's result depends on."""

    name: str
    settings: Mapping[str, object]
    inputs: Mapping[str, str]
    code: str

    @cached_property
    def json_settings(self) -> dict[str, Any]:
        return dict(to_jsonable_python(dict(self.settings)))

    @cached_property
    def identity(self) -> str:
        return identity(self.name, self.settings, self.inputs, self.code)


class Untracked(TrackedRun):
    def log_metrics(self, values: Mapping[str, float], step: int | None = None) -> None: ...

    def log_file(self, path: Path) -> None: ...

    def log_json(self, name: str, value: object) -> None: ...


class Step:
    """What a step's work may use. Nothing that it logs may hold patient text."""

    def __init__(self, run: Run, key: StepKey, tracked: TrackedRun, scratch: Path) -> None:
        self.store = tracked.store
        self.workspace = tracked.store.workspace
        self.identity = key.identity
        self.scratch = scratch
        self.log_metrics = tracked.log_metrics
        self.log_file = tracked.log_file
        self.log_json = tracked.log_json
        self._run, self._key, self._id = run, key, tracked.id

    def register_part(
        self,
        name: str,
        folder: Path,
        *,
        trained_on: Sequence[Split],
        parents: Sequence[ModelRef],
        checks: Sequence[Check],
        facts: Mapping[str, str],
    ) -> ModelRef:
        """It becomes its name's challenger if its checks pass. Don't change `folder` after."""
        logged = log_model(
            self.store,
            name,
            folder,
            self._origin(),
            trained_on=trained_on,
            parents=parents,
            checks=checks,
            facts=facts,
        )
        return register_model(self.store, logged)

    def log_ensemble(
        self,
        folder: Path,
        *,
        parts: Sequence[ModelRef],
        dataset: Dataset,
        trained_on: Sequence[Split],
    ) -> Candidate:
        return log_model(
            self.store,
            ENSEMBLE,
            folder,
            self._origin(),
            trained_on=trained_on,
            parents=parts,
            dataset=dataset,
        )

    def _origin(self) -> records.Origin:
        return records.Origin(
            pipeline_run=self._run.id,
            step_run=self._id,
            step=self._key.name,
            identity=self.identity,
            seed=self._run.settings.seed,
            settings=self._key.json_settings,
            inputs=dict(self._key.inputs),
            code=self._key.code,
            commit=records.commit(),
            image=records.image(),
            libraries=records.library_versions(),
        )


class Replayed(Exception):  # noqa: N818
    """Ends a replay at its step, whose work `radsum reproduce` does without recording it."""

    def __init__(self, key: StepKey, work: Callable[[Step], object]) -> None:
        super().__init__(key.name)
        self.key, self.work = key, work


def run_step(
    run: Run,
    name: str,
    *,
    settings: Mapping[str, object],
    inputs: Mapping[str, str],
    code: Sequence[str],
    result: type[R],
    work: Callable[[Step], R],
    reuse: bool = True,
    why: str = "",
) -> R:
    """Do `work` in a nested run, unless a step with the same identity has finished before.

    `code` names the modules whose source and imports decide the result. `why` is noted if the
    work is done.
    """
    store, adapter = Store.open(), TypeAdapter(result)
    key = StepKey(name, settings, inputs, code_digest(code))
    if run.replay:
        raise Replayed(key, work)
    if run.preview:
        if reuse and (finished := _earlier(store, key.identity)[0]):
            add_previewed(Previewed(name, "reuse", "nothing that it depends on has changed"))
            return adapter.validate_python(finished.result)
        if run.id == DRY_RUN and not reuse:  # The data must be read to know what is new.
            with scratch_folder() as scratch:
                return work(Step(run, key, Untracked(store, run.id), scratch))
        raise WorkNeeded(name, why)
    with progress.step(name) as status:
        mark_used(store.workspace, key.identity)
        finished, metrics = _earlier(store, key.identity) if reuse else (None, {})
        tags = {PARENT_TAG: run.id, IDENTITY_TAG: key.identity}
        if finished:
            tags[REUSED_TAG] = finished.run_id
        tracked = TrackedRun.start(store, name, {**settings, "input": inputs}, tags)
        try:
            if finished:
                status.reused = True
                tracked.log_metrics(metrics)
                value = adapter.validate_python(finished.result)
            else:
                if why:
                    _note(run, name, why)
                with scratch_folder() as scratch:
                    value = work(Step(run, key, tracked, scratch))
                dumped = adapter.dump_python(value, mode="json")
                finished = Finished(run_id=tracked.id, result=dumped)
                save_finished(store.workspace, key.identity, finished)
            tracked.finish()
        except BaseException as error:
            with suppress(RadsumError):  # MLflow itself may be what failed.
                tracked.finish(str(safe_error(error)))
            raise
        return value


def _earlier(store: Store, identity: str) -> tuple[Finished | None, dict[str, float]]:
    """A finished step and its metrics. Deleting its run in MLflow makes the step run again."""
    if finished := find_finished(store.workspace, identity):
        with suppress(MissingError):
            earlier = store.client.get_run(finished.run_id)
            if earlier.info.lifecycle_stage == "active":
                return finished, earlier.data.metrics
    return None, {}
