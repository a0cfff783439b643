"""A backup's file: a plain tar whose last member lists the SHA-256 of every other."""

import hashlib
import io
import os
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Literal

from ...errors import InputError
from ...schema import Frozen
from ...storage.digests import differing_files
from ...storage.workspace import disk_errors
from ..records import parse
from ..relocation import ARTIFACTS, DATABASE

WORKSPACE = "workspace"
MANIFEST = "manifest.json"
_MOST_MANIFEST_BYTES = 1 << 30
_BLOCK = 1 << 20


class BackupManifest(Frozen):
    format: Literal[1] = 1
    created: datetime
    radsum: str
    ledger_entries: int
    files: dict[str, str]


class ArchiveWriter:
    def __init__(self, tar: tarfile.TarFile) -> None:
        self.digests: dict[str, str] = {}
        self._tar = tar
        self._first_names: dict[tuple[int, int, int], str] = {}

    def add(self, name: str, stream: IO[bytes], size: int, modified: float) -> None:
        hashed = _Hashed(stream)
        self._tar.addfile(_header(name, modified, size), hashed)
        self.digests[name] = hashed.digest.hexdigest()

    def add_bytes(self, name: str, content: bytes, modified: float) -> None:
        self.add(name, io.BytesIO(content), len(content), modified)

    def add_file(self, name: str, file: IO[bytes]) -> None:
        """Versions share weights by hard links, and so do they here."""
        status = os.fstat(file.fileno())
        inode = status.st_dev, status.st_ino, status.st_mtime_ns
        first = self._first_names.setdefault(inode, name) if status.st_nlink > 1 else name
        if first == name:
            self.add(name, file, status.st_size, status.st_mtime)
            return
        link = _header(name, status.st_mtime)
        link.type, link.linkname = tarfile.LNKTYPE, first
        self._tar.addfile(link)
        self.digests[name] = self.digests[first]


@contextmanager
def writing(path: Path) -> Iterator[ArchiveWriter]:
    with _new_file(path) as file, tarfile.open(fileobj=file, mode="w") as tar:
        yield ArchiveWriter(tar)


def unpack(path: Path, folder: Path | None) -> BackupManifest:
    """Check every file against the manifest, and write it into `folder` if there is one.

    Nothing but a file's name, bytes and time is taken from the archive.
    """
    digests: dict[str, str] = {}
    manifest = None
    try:
        with _opened(path) as tar:
            for number, member in enumerate(tar, 1):
                name = member.name
                if manifest or name in digests or not _is_allowed(member, digests):
                    raise InputError(f"{path}: entry {number} has no place in a radsum backup.")
                if name == MANIFEST:
                    manifest = parse(
                        BackupManifest, _content(tar, member).read(), f"{path}: {MANIFEST}"
                    )
                elif member.islnk():
                    digests[name] = digests[member.linkname]
                    if folder:
                        with disk_errors(folder):
                            _with_parents(folder, name).hardlink_to(folder / member.linkname)
                else:
                    digests[name] = _extract(_content(tar, member), member, folder)
    except tarfile.TarError:
        raise InputError(f"{path}: it is cut short, compressed, or not a radsum backup.") from None
    if manifest is None or DATABASE not in digests:
        raise InputError(f"{path}: it is cut short, or not a radsum backup.")
    if damaged := differing_files(manifest.files, digests):
        raise InputError(
            f"{path} is damaged: {len(damaged):,} of its files don't match their digests, "
            f"the first being {damaged[0]!a}."
        )
    return manifest


class _Hashed:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.digest = stream, hashlib.sha256()

    def read(self, size: int = -1, /) -> bytes:
        self.digest.update(block := self._stream.read(size))
        return block


def _header(name: str, modified: float, size: int = 0) -> tarfile.TarInfo:
    header = tarfile.TarInfo(name)
    header.size, header.mtime, header.mode = size, int(modified), 0o600
    return header


def _opened(path: Path) -> tarfile.TarFile:
    try:
        return tarfile.open(path, "r:")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def _is_allowed(member: tarfile.TarInfo, earlier: dict[str, str]) -> bool:
    if member.name == MANIFEST:
        return member.type == tarfile.REGTYPE and member.size <= _MOST_MANIFEST_BYTES
    top, *below = member.name.split("/")
    is_inside = top in ((ARTIFACTS, WORKSPACE) if below else (DATABASE,))
    if not is_inside or {"", ".", ".."}.intersection(below) or not member.name.isprintable():
        return False
    if member.islnk():
        return member.linkname in earlier
    return member.type == tarfile.REGTYPE and not member.issparse() and 0 <= member.mtime < 2**40


def _content(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    stream = tar.extractfile(member)
    assert stream
    return stream


def _extract(source: IO[bytes], member: tarfile.TarInfo, folder: Path | None) -> str:
    hashed = _Hashed(source)
    with ExitStack() as stack:
        file = None
        if folder:
            stack.enter_context(disk_errors(folder))
            target = _with_parents(folder, member.name)
            stack.callback(os.utime, target, (member.mtime,) * 2)  # `radsum gc` goes by age.
            file = stack.enter_context(_new_file(target))
        while block := hashed.read(_BLOCK):
            if file:
                file.write(block)
    return hashed.digest.hexdigest()


def _with_parents(folder: Path, name: str) -> Path:
    for parent in reversed(Path(name).parents):
        (folder / parent).mkdir(mode=0o700, exist_ok=True)
    return folder / name


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """Private from the start, and safe on disk at the end."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
