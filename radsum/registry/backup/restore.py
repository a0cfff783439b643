"""Restores a backup into an empty RADSUM_HOME."""

import os
import shutil
from pathlib import Path

from ...errors import InputError
from ...storage.workspace import disk_errors, locked, radsum_home
from ..relocation import ARTIFACTS, DATABASE, relocate_database
from .archive import WORKSPACE, BackupManifest, unpack

_STAGING = ".restoring"  # Inside the home, which may be a mounted volume.
_NOT_CONTENT = {".gitignore", "lost+found", _STAGING}
_OTHER_STORES = ("MLFLOW_TRACKING_URI", "RADSUM_WORKSPACE", "RADSUM_LEDGER")


def restore(backup: Path) -> BackupManifest:
    """Nothing is put in place until every file has matched its digest."""
    if named := [name for name in _OTHER_STORES if os.environ.get(name)]:
        raise InputError(
            f"A restored store lies wholly in RADSUM_HOME, so unset {' and '.join(named)}."
        )
    home = radsum_home()
    staging = home / _STAGING
    with disk_errors(home), locked(home):  # No other command makes a database meanwhile.
        if any(not _is_empty(path) for path in home.iterdir() if path.name not in _NOT_CONTENT):
            raise InputError(
                f"{home} is not empty, and a restore never overwrites. "
                "Move it aside, or set RADSUM_HOME to a new folder."
            )
        shutil.rmtree(staging, ignore_errors=True)  # Left by a restore that was killed.
        staging.mkdir(mode=0o700)
        try:
            manifest = unpack(backup, staging)
            for name in (WORKSPACE, ARTIFACTS, DATABASE):  # The database makes it a store.
                if (staging / name).exists():
                    (staging / name).rename(home / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        relocate_database(home / DATABASE, home / ARTIFACTS)
    return manifest


def _is_empty(path: Path) -> bool:
    """A server that waits for its store has made folders, but put nothing in them."""
    return path.is_dir() and not path.is_symlink() and not any(path.iterdir())
