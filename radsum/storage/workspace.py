"""The workspace: what has patient text, by content hash, and the promotion ledger."""

import fcntl
import io
import os
import shutil
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError, RadsumError
from ..failure import DEFAULT_HOME, write_error
from .digests import file_digest

BLOBS = "blobs/"
PARTIAL = "partial/"
COLLECTING = "collecting/"  # `radsum gc` renews a marker here while it deletes.
_MARKER_SECONDS = 120
_LEAST_FREE_BYTES = 1 << 20


class MissingError(RadsumError):
    """Something that should be stored is not there."""


@dataclass(frozen=True, slots=True)
class Stored:
    key: str
    size: int
    modified: float


@contextmanager
def disk_errors(path: Path | str) -> Iterator[None]:
    """Report a full or forbidden disk by the system's own words, which hold no patient text."""
    try:
        yield
    except RadsumError:
        raise
    except Exception as error:
        if unwritable := write_error(error, path):
            raise unwritable from error
        if not isinstance(error, OSError):
            raise
        cause = os.strerror(error.errno) if error.errno else type(error).__name__
        raise RadsumError(f"Can't use {path}: {cause}.") from error


def home_path() -> Path:
    """Where RADSUM_HOME is, whether or not it exists."""
    return Path(os.environ.get("RADSUM_HOME") or DEFAULT_HOME).expanduser().resolve()


def radsum_home() -> Path:
    """RADSUM_HOME, made on first use: owner-only, and ignoring itself in git."""
    home = home_path()
    with disk_errors(home):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder with other things in it, or another owner's volume, is not ours to change.
        if not any(home.iterdir()):
            with suppress(PermissionError):
                home.chmod(0o700)
            (home / ".gitignore").write_text("*\n")
    return home


def home_folder(name: str) -> Path:
    """An owner-only folder in RADSUM_HOME."""
    folder = radsum_home() / name
    with disk_errors(folder):
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def check_writable(folder: Path) -> None:
    """Raise the plain error if the folder is read-only or all but full."""
    with disk_errors(folder), tempfile.TemporaryFile(dir=folder) as probe:
        probe.write(bytes(_LEAST_FREE_BYTES))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits for any other process that holds the folder's lock."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


class Workspace(ABC):
    """Bytes by key. A write is all or nothing, and is seen by every read that follows it."""

    location: str

    @abstractmethod
    def open(self, key: str) -> BinaryIO:
        """A seekable stream of the key's bytes. Raises MissingError."""

    @abstractmethod
    def exists(self, key: str) -> bool: ...

    @abstractmethod
    def scan(self, prefix: str) -> Sequence[Stored]:
        """Everything below a prefix such as `ledger/`, sorted by key."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Delete one key; a missing one is no error."""

    @abstractmethod
    def create_exclusive(self, key: str, content: bytes) -> bool:
        """Write a key that doesn't exist yet. Of any number of racers, one gets True."""

    @abstractmethod
    def _put(self, key: str, source: BinaryIO) -> None: ...

    def read(self, key: str) -> bytes:
        with self.open(key) as file:
            return file.read()

    def write(self, key: str, content: bytes) -> None:
        self._put(key, io.BytesIO(content))

    def upload(self, path: Path, key: str) -> None:
        with path.open("rb") as file:
            self._put(key, file)

    def download(self, key: str, path: Path) -> None:
        with self.open(key) as source, disk_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as target:
                shutil.copyfileobj(source, target)

    def put_file(self, path: Path) -> str:
        """Store a file under its digest. Storing it again renews its age."""
        digest = file_digest(path)
        while True:
            self.upload(path, BLOBS + digest)
            self.wait_for_gc()
            if self.exists(BLOBS + digest):
                return digest

    def open_blob(self, digest: str) -> BinaryIO:
        return self.open(BLOBS + digest)

    def wait_for_gc(self) -> None:
        """Outwait a collection that may have chosen its victims before our last write."""
        while any(time.time() - each.modified < _MARKER_SECONDS for each in self.scan(COLLECTING)):
            time.sleep(0.2)

    def list(self, prefix: str) -> Sequence[str]:
        """The whole keys below a prefix, sorted."""
        return [stored.key for stored in self.scan(prefix)]

    def _missing(self, key: str) -> MissingError:
        return MissingError(f"The workspace {self.location} has no {key}.")


class FolderWorkspace(Workspace):
    def __init__(self, root: Path) -> None:
        self.root = root
        self.location = str(root)

    def open(self, key: str) -> BinaryIO:
        with disk_errors(self.root):
            try:
                return self._path(key).open("rb")
            except FileNotFoundError:
                raise self._missing(key) from None

    def exists(self, key: str) -> bool:
        return self._path(key).is_file()

    def scan(self, prefix: str) -> Sequence[Stored]:
        found = []
        for folder, _, names in os.walk(self._path(prefix)):
            for path in (Path(folder, name) for name in names):
                with suppress(FileNotFoundError):
                    status = path.stat()
                    key = path.relative_to(self.root).as_posix()
                    found.append(Stored(key, status.st_size, status.st_mtime))
        return sorted(found, key=lambda stored: stored.key)

    def delete(self, key: str) -> None:
        with disk_errors(self.root):
            self._path(key).unlink(missing_ok=True)

    def create_exclusive(self, key: str, content: bytes) -> bool:
        with self._staged(key, io.BytesIO(content)) as (staged, target):
            try:
                target.hardlink_to(staged)
            except FileExistsError:
                return False
        return True

    def _put(self, key: str, source: BinaryIO) -> None:
        with self._staged(key, source) as (staged, target):
            staged.replace(target)

    @contextmanager
    def _staged(self, key: str, source: BinaryIO) -> Iterator[tuple[Path, Path]]:
        """The bytes safe on disk under a passing name, and the path that they should get."""
        target, partial = self._path(key), self.root / PARTIAL
        with disk_errors(self.root):
            for folder in (self.root, partial, target.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor, name = tempfile.mkstemp(dir=partial)
            try:
                with os.fdopen(descriptor, "wb") as file:
                    shutil.copyfileobj(source, file)
                    file.flush()
                    os.fsync(descriptor)
                yield Path(name), target
                _sync(target.parent)
            finally:
                Path(name).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        if key.startswith("/") or ".." in key.split("/"):
            raise RadsumError(f"The key {key!r} leads out of the workspace.")
        return self.root / key


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@cache
def _in_s3(location: str, _process: int) -> Workspace:
    """A client is slow to make, and may be shared by threads but not by forks."""
    from .workspace_s3 import S3Workspace

    return S3Workspace(location)


def open_workspace() -> Workspace:
    """The workspace that RADSUM_WORKSPACE names: a folder, or s3://bucket/prefix."""
    return named_by("RADSUM_WORKSPACE") or FolderWorkspace(radsum_home() / "workspace")


def named_by(variable: str) -> Workspace | None:
    """The folder or bucket that an environment variable names, if it is set."""
    location = os.environ.get(variable)
    if not location:
        return None
    if location.startswith("s3://"):
        if not location.removeprefix("s3://").partition("/")[0]:
            raise InputError(f"{variable} names no bucket: write s3://bucket/prefix.")
        return _in_s3(location, os.getpid())
    if "://" in location:
        raise InputError(f"{variable} must be a folder or s3://bucket/prefix.")
    return FolderWorkspace(Path(location).expanduser().resolve())
