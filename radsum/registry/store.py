"""The two stores: MLflow for runs, weights and the registry; the workspace for the rest."""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast
from urllib.parse import urlsplit

from ..errors import InputError, RadsumError
from ..failure import write_error
from ..storage.workspace import (
    MissingError,
    Workspace,
    disk_errors,
    home_folder,
    home_path,
    locked,
    named_by,
    open_workspace,
    radsum_home,
)
from .relocation import (
    ARTIFACTS,
    DATABASE,
    EXPERIMENT,
    own_artifacts,
    relocate_database,
    relocated,
)

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.store.artifact.artifact_repo import ArtifactRepository

_SQLITE = "sqlite:///"
_MLFLOW_DEFAULTS = {
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_UV_AUTO_DETECT": "false",  # It would copy the current folder's project into a model.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "4",  # Half a minute, where MLflow's own take four.
}
_CAUSES = {
    "UNAUTHENTICATED": "sign-in failed; set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD",
    "PERMISSION_DENIED": "this account lacks the permission, or the server refuses this host name",
    "INTERNAL_ERROR": "it is unreachable or failing",
    "TEMPORARILY_UNAVAILABLE": "its database is unreachable, locked or out of space",
}


class ConflictError(RadsumError):
    """Another process wrote the same thing first."""


class Store:
    """MLflow is imported and reached on first use. Its failures become RadsumErrors."""

    def __init__(self, uri: str, workspace: Workspace, ledger: Workspace | None = None) -> None:
        self.uri = uri
        self.workspace = workspace
        self.ledger = ledger or workspace  # Apart, it can be locked against every deletion.
        local = uri.startswith(_SQLITE)
        self._database = Path(uri.removeprefix(_SQLITE).partition("?")[0]) if local else None

    @classmethod
    def open(cls, *, create: bool = True) -> Self:
        embedded = not os.environ.get("MLFLOW_TRACKING_URI")
        if embedded and not create and not (home_path() / DATABASE).exists():
            raise InputError(f"There is no store in {home_path()}. Is RADSUM_HOME set?")
        uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}{radsum_home() / DATABASE}"
        return cls(uri, open_workspace(), named_by("RADSUM_LEDGER"))

    @property
    def is_embedded(self) -> bool:
        """Whether MLflow's database is the one in RADSUM_HOME."""
        return self._database is not None and self._database.resolve() == home_path() / DATABASE

    @property
    def is_unmade(self) -> bool:
        """Whether MLflow's database has yet to be made, which using `client` does, in seconds."""
        with disk_errors(self._database or ""):
            return self._database is not None and not self._database.exists()

    @cached_property
    def client(self) -> "MlflowClient":
        for name, value in _MLFLOW_DEFAULTS.items():
            os.environ.setdefault(name, value)
        from mlflow import MlflowClient

        if "MLFLOW_LOGGING_LEVEL" not in os.environ:
            for name in ("mlflow", "alembic", "urllib3.connectionpool"):
                logging.getLogger(name).setLevel(logging.CRITICAL)
        with self._errors("open the store"):
            if self._database:
                _create_database(self._database)
                if self._own_artifacts:
                    relocate_database(self._database, self._own_artifacts)
            client = MlflowClient(self.uri, registry_uri=self.uri)
        return cast("MlflowClient", _Guarded(client, self._errors))

    @cached_property
    def experiment_id(self) -> str:
        if self.client.get_experiment_by_name(EXPERIMENT) is None:
            served = self.uri.startswith(("http://", "https://"))
            with suppress(ConflictError):
                location = None if served else home_folder(ARTIFACTS).as_uri()
                self.client.create_experiment(EXPERIMENT, location)
        experiment = self.client.get_experiment_by_name(EXPERIMENT)
        if experiment is None or experiment.lifecycle_stage != "active":
            raise RadsumError(f"MLflow's experiment {EXPERIMENT!r} was deleted: restore it.")
        return str(experiment.experiment_id)

    def located(self, uri: str) -> str:
        """Where stored files are now: a home that was copied or moved has its own."""
        return relocated(uri, self._own_artifacts) if self._own_artifacts else uri

    @cached_property
    def _own_artifacts(self) -> Path | None:
        return own_artifacts(self._database) if self._database else None

    def artifacts(self, uri: str) -> "ArtifactRepository":
        tracking_uri = self.client.tracking_uri
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        repository = get_artifact_repository(self.located(uri), tracking_uri=tracking_uri)
        return cast("ArtifactRepository", _Guarded(repository, self._errors))

    def ensure_model(self, name: str) -> None:
        with suppress(ConflictError):
            self.client.create_registered_model(name)

    @contextmanager
    def _errors(self, action: str) -> Iterator[None]:
        from mlflow.exceptions import MlflowException, get_error_code
        from mlflow.protos.databricks_pb2 import ErrorCode
        from requests import HTTPError
        from sqlalchemy.exc import SQLAlchemyError

        # The address may hold a password.
        parts = urlsplit(self.uri)
        where = f"MLflow at {parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        try:
            with self._disk_errors():
                yield
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                raise MissingError(f"{where} can't {action}: not found.") from error
            # Two writers of one new alias or tag break a constraint, which is a "bad request".
            if error.error_code in ("RESOURCE_ALREADY_EXISTS", "BAD_REQUEST"):
                raise ConflictError(f"{where} can't {action}: {error.error_code}.") from error
            cause = _CAUSES.get(error.error_code, error.error_code)
            raise RadsumError(f"{where} can't {action}: {cause}.") from error
        except HTTPError as error:  # Uploads and downloads are plain requests.
            status = getattr(error.response, "status_code", 500)
            cause = _CAUSES.get(ErrorCode.Name(get_error_code(status)), f"HTTP {status}")
            raise RadsumError(f"{where} can't {action}: {cause}.") from error
        except (OSError, SQLAlchemyError, sqlite3.Error) as error:
            number = getattr(error, "errno", None)
            cause = os.strerror(number) if number else type(error).__name__
            raise RadsumError(f"{where} can't {action}: {cause}.") from error

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        """This machine's disk, which a server's answer is not about."""
        from mlflow.exceptions import RestException
        from requests import HTTPError

        try:
            yield
        except (RadsumError, RestException, HTTPError):
            raise
        except Exception as error:
            if unwritable := write_error(error, self._database and self._database.parent):
                raise unwritable from error
            raise


def paged(search: Callable[..., Any]) -> Iterator[Any]:
    """A search's results. A page is fetched only when it is reached."""
    yield from (page := search())
    while page.token:
        yield from (page := search(page_token=page.token))


def every_page(search: Callable[..., Any]) -> list[Any]:
    return list(paged(search))


class _Guarded:
    """Runs each method of an MLflow object inside a guard."""

    def __init__(self, target: object, guard: Callable[[str], Any]) -> None:
        self._target, self._guard = target, guard

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._target, name)
        return self._guard(name.replace("_", " "))(value) if callable(value) else value


def _create_database(path: Path) -> None:
    """MLflow's migrations survive neither a race nor a kill, so build aside and rename."""
    if path.exists():
        return
    with disk_errors(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(path.parent):
            if not path.exists():
                for leftover in path.parent.glob(f"{path.name}.new-*"):
                    leftover.unlink()
                new = path.with_name(f"{path.name}.new-{os.urandom(4).hex()}")
                new.touch(mode=0o600)
                _migrate(new)
                new.rename(path)


def _migrate(path: Path) -> None:
    """Syncs once at the end: a sync for each of the hundreds of statements can take 10 s."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
    from sqlalchemy import Pool, event

    def never_sync(connection: Any, _: object) -> None:
        connection.execute("PRAGMA synchronous = OFF")

    event.listen(Pool, "connect", never_sync)
    try:
        SqlAlchemyStore(f"{_SQLITE}{path}", home_folder(ARTIFACTS).as_uri()).engine.dispose()
    finally:
        event.remove(Pool, "connect", never_sync)
    with path.open("rb") as file:
        os.fsync(file.fileno())
