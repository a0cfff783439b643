"""Keeps a copied, moved or restored RADSUM_HOME on its own files. MLflow stores absolute paths."""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ..errors import RadsumError
from ..storage.workspace import home_path

DATABASE = "mlflow.db"
ARTIFACTS = "artifacts"
EXPERIMENT = "radsum"
_RUN_FOLDERS = "[0-9a-f]" * 32 + "/artifacts"
_ROOT = re.compile(rf"^file:.*/{ARTIFACTS}(?=/{_RUN_FOLDERS}(?:/|$))")
_PATHS = {"runs": ["artifact_uri"], "model_versions": ["source", "storage_location"]}


def local_path(uri: str) -> Path | None:
    parts = urlsplit(uri)
    return Path(url2pathname(parts.path)) if parts.scheme in ("", "file") else None


def own_artifacts(database: Path) -> Path | None:
    """The artifacts beside a home's database. None for a database that lies in no home."""
    folder = database.parent.resolve() / ARTIFACTS
    in_a_home = folder.parent == home_path() or any(folder.glob(_RUN_FOLDERS))
    return folder if database.name == DATABASE and in_a_home else None


def relocated(uri: str, artifacts: Path) -> str:
    """The same run's files in this folder, wherever they were first stored."""
    return _ROOT.sub(artifacts.as_uri(), uri)


def relocate_database(database: Path, artifacts: Path) -> None:
    """Rewrite the stored paths for MLflow's own clients, which can't ask `relocated`."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        query = "SELECT artifact_location FROM experiments WHERE name = ?"
        (stored,) = connection.execute(query, [EXPERIMENT]).fetchone() or (artifacts.as_uri(),)
        before = local_path(stored)
        if not before or before.name != ARTIFACTS or before == artifacts:
            return
        original = before.with_name(DATABASE)
        shared = os.path.realpath(before) == os.path.realpath(artifacts)
        if shared and original.exists() and not original.samefile(database):
            raise RadsumError(
                f"{artifacts} is a link to the files of {before.parent}. "
                "Replace the link with a copy of them, so that this home can't harm that one."
            )
        if not all(os.access(each, os.W_OK) for each in (database, database.parent)):
            return  # A read-only backup can still be served and audited.
        connection.create_function("relocated", 1, lambda uri: uri and relocated(uri, artifacts))
        for table, columns in _PATHS.items():
            changes = ", ".join(f"{column} = relocated({column})" for column in columns)
            connection.execute(f"UPDATE {table} SET {changes}")
        query = "UPDATE experiments SET artifact_location = ? WHERE name = ?"
        connection.execute(query, [artifacts.as_uri(), EXPERIMENT])
