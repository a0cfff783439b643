"""Turns any exception into one that is safe to show: a library's message may quote a report."""

import errno
import os
import shutil
import sqlite3
import sys
import traceback
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from .errors import RadsumError

DEFAULT_HOME = ".radsum"
_PACKAGE = Path(__file__).parent
_UNWRITABLE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG)
_SQLITE_CAUSES = {
    sqlite3.SQLITE_FULL: os.strerror(errno.ENOSPC),
    sqlite3.SQLITE_READONLY: "It is read-only",
    sqlite3.SQLITE_CANTOPEN: "It can't be opened; the disk may be full or read-only",
    sqlite3.SQLITE_IOERR: "A read or write failed; the disk may be full",
}
# NumPy's and PyTorch's words for a write that was cut short. They give no error number.
_SHORT_WRITES = (" requested and ", "Not enough free space", "PytorchStreamWriter failed writing")


def safe_error(error: BaseException) -> RadsumError:
    """Our own errors as they are, and a disk's or a missing library's in plain words.

    Of any other, only its type and where it was raised.
    """
    if isinstance(error, RadsumError):
        return error
    if isinstance(error, ModuleNotFoundError) and error.name:
        return _missing_library(error.name)
    if unwritable := write_error(error):
        return unwritable
    if isinstance(error, PermissionError) and _is_ours(error.filename):
        return RadsumError(f"Can't use {error.filename}: {error.strerror}.")
    cause = type(error).__name__
    if isinstance(error, OSError) and isinstance(error.errno, int):
        cause += f" ({os.strerror(error.errno)})"
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(_PACKAGE)]
    locations = dict.fromkeys(map(_location, frames[-1:] + ours[:-4:-1]))
    return RadsumError(
        f"{cause} at {', called from '.join(locations)}. "
        "Its message is withheld, because it may quote a report."
    )


def require_training_libraries() -> None:
    """Says so at once, where a step would find out in another process, or after a download."""
    for name in ("torch", "transformers", "kfp"):
        if name not in sys.modules and find_spec(name) is None:
            raise _missing_library(name)


def _missing_library(name: str) -> RadsumError:
    return RadsumError(
        f"This needs the Python package {name}, which is not installed here. The serving image "
        "leaves out the training libraries; use the training image or a full install of radsum."
    )


def write_error(error: BaseException, path: Path | str | None = None) -> RadsumError | None:
    """The plain error for a full or read-only disk, whichever library met it; else None.

    `path` is what was being written, if the caller knows.
    """
    for each in _chain(error):
        if cause := _write_cause(each):
            named = (getattr(each, name, None) for name in ("filename2", "filename"))
            if path := path or next(filter(_is_ours, named), None):
                return RadsumError(f"Can't write to {path}: {cause}.")
            return RadsumError(f"A write failed: {cause}. radsum writes to {_free_space()}.")
    return None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _write_cause(error: BaseException) -> str | None:
    if isinstance(error, sqlite3.Error):
        return _SQLITE_CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno) if error.errno in _UNWRITABLE else None
    # safetensors, tokenizers and shutil keep only the system's words, inside a message.
    message = str(error)
    if isinstance(error, OSError | RuntimeError) and any(each in message for each in _SHORT_WRITES):
        return os.strerror(errno.ENOSPC)
    return next((words for words in map(os.strerror, _UNWRITABLE) if words in message), None)


def _store_folders() -> dict[str, Path]:
    defaults = {"RADSUM_HOME": DEFAULT_HOME, "RADSUM_WORKSPACE": "", "RADSUM_LEDGER": ""}
    named = {name: os.environ.get(name) or default for name, default in defaults.items()}
    return {name: Path(path).expanduser().resolve() for name, path in named.items() if path}


def _is_ours(path: object) -> bool:
    """An input's file may be named after its patient, so only the store's paths are shown."""
    return isinstance(path, str) and any(map(Path(path).is_relative_to, _store_folders().values()))


def _free_space() -> str:
    """A write to an open file fails without naming it, so the fullest folder is named first."""
    folders = _store_folders() | {"TMPDIR": Path(os.environ.get("TMPDIR") or "/tmp")}
    disks = sorted(
        (shutil.disk_usage(path).free, name, path)
        for name, path in folders.items()
        if os.path.isdir(path)  # noqa: PTH112  Path.is_dir may raise.
    )
    return " and ".join(f"{path} ({name}, {free >> 20:,} MiB free)" for free, name, path in disks)


def _location(frame: traceback.FrameSummary) -> str:
    return f"{Path(*Path(frame.filename).parts[-2:])}:{frame.lineno} in {frame.name}"
