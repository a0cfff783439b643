"""One MLflow run: its settings, metrics, files and end."""

import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic_core import to_json

from ...errors import RadsumError
from ...progress import say
from ..artifacts import write_text
from ..store import Store
from .machine import machine_tags

PARENT_TAG = "mlflow.parentRunId"
REUSED_TAG = "radsum.reused_from"
FAILURE_TAG = "radsum.failure"
KILLED_STEP_TAG = "radsum.killed_step"
DESCRIPTION_TAG = "mlflow.note.content"
_NOT_IN_A_NAME = re.compile(r"[^\w.\- /]")
_PAUSE_SECONDS = 300


@dataclass
class TrackedRun:
    store: Store
    id: str
    _unsent: list[Any] = field(default_factory=list)
    _paused_until: float = 0.0

    @classmethod
    def start(
        cls, store: Store, name: str, params: Mapping[str, object], tags: Mapping[str, str]
    ) -> Self:
        tags = machine_tags() | dict(tags)
        run = store.client.create_run(store.experiment_id, tags=tags, run_name=name)
        from mlflow.entities import Param

        flat = [Param(_name(key), value) for key, value in flatten(params).items()]
        store.client.log_batch(run.info.run_id, params=flat)
        return cls(store, run.info.run_id)

    @classmethod
    def tagged(cls, store: Store, key: str, value: str) -> Self | None:
        """The newest run with this tag."""
        found = store.client.search_runs([store.experiment_id], f"tags.`{key}` = '{value}'")
        return cls(store, found[0].info.run_id) if found else None

    def tags(self) -> dict[str, str]:
        return dict(self.store.client.get_run(self.id).data.tags)

    def set_tag(self, key: str, value: str) -> None:
        self.store.client.set_tag(self.id, key, value)

    def page(self, ui: str) -> str:
        return f"{ui}/#/experiments/{self.store.experiment_id}/runs/{self.id}"

    def cut_short(self) -> list[str]:
        """The steps whose latest attempt never said how it ended."""
        query = f"tags.`{PARENT_TAG}` = '{self.id}'"
        newest_first = self.store.client.search_runs([self.store.experiment_id], query)
        latest = {child.info.run_name: child.info.status for child in reversed(newest_first)}
        return [name for name, status in latest.items() if status in ("RUNNING", "KILLED")]

    def reopen(self) -> None:
        """Takes back a failure, so that the run can end again."""
        if FAILURE_TAG in self.tags():
            self.store.client.update_run(self.id, "RUNNING")
            self.store.client.delete_tag(self.id, FAILURE_TAG)

    def log_metrics(self, values: Mapping[str, float], step: int | None = None) -> None:
        """An outage doesn't end a long training: the metrics wait, at most until `finish`."""
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        self._unsent += [Metric(_name(k), float(v), now, step or 0) for k, v in values.items()]
        if time.monotonic() >= self._paused_until:
            try:
                self._send()
            except RadsumError as error:
                self._paused_until = time.monotonic() + _PAUSE_SECONDS
                say(f"{error} The metrics will be sent later.")

    def log_file(self, path: Path) -> None:
        self.store.artifacts(self._artifact_uri()).log_artifact(str(path))

    def log_json(self, name: str, value: object) -> None:
        text = to_json(value, indent=1).decode()
        write_text(self.store, self._artifact_uri(), name, text)

    def finish(self, failure: str | None = None) -> None:
        """End the run and whatever a kill left running under it. The first ending stands."""
        client = self.store.client
        self._send()
        info = client.get_run(self.id).info
        query = f"tags.`{PARENT_TAG}` = '{self.id}' AND attributes.status = 'RUNNING'"
        for child in client.search_runs([info.experiment_id], query):
            client.set_terminated(child.info.run_id, "KILLED")
        if info.status == "RUNNING":
            if failure:
                client.set_tag(self.id, FAILURE_TAG, failure)
            client.set_terminated(self.id, "FAILED" if failure else "FINISHED")

    def _send(self) -> None:
        if self._unsent:
            self.store.client.log_batch(self.id, metrics=self._unsent)
            self._unsent = []

    def _artifact_uri(self) -> str:
        return str(self.store.client.get_run(self.id).info.artifact_uri)


def flatten(values: Mapping[str, object]) -> dict[str, str]:
    """Nested settings under dotted names."""

    def pairs(prefix: str, mapping: Mapping[str, object]) -> Iterator[tuple[str, str]]:
        for key, value in mapping.items():
            if isinstance(value, Mapping):
                yield from pairs(f"{prefix}{key}.", value)
            else:
                yield f"{prefix}{key}", value if isinstance(value, str) else to_json(value).decode()

    return dict(pairs("", values))


def _name(name: str) -> str:
    return _NOT_IN_A_NAME.sub("_", name)
