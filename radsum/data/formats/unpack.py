"""Open gzip, zip and tar, as streams: no member is ever written out under its name."""

import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import IO, Any

from ..limits import MAX_DOCUMENT_BYTES, MAX_EXPANSION, MAX_FILE_BYTES, MAX_NESTING, FileError
from ..locations import InputFile, may_hold_reports, member_location, name_order, spool

HEAD_BYTES = 1 << 16
_DAMAGED = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, ValueError, NotImplementedError),
)


class ArchiveError(FileError):
    """The fault of a whole archive, though it may show while one member is read."""


@dataclass(frozen=True, slots=True, repr=False)
class OpenFile:
    """A file that is open, and neither compressed nor an archive."""

    name: str
    shown: str
    stream: IO[bytes]
    head: bytes  # Its first bytes, which the stream still has.
    is_member: bool

    def seekable(self) -> IO[bytes]:
        return self.stream if self.stream.seekable() else spool(self.stream, self.shown)


class _Budget:
    """The bytes that one file may expand to, however deep they lie."""

    def __init__(self, file: InputFile) -> None:
        self._shown = file.shown
        self._limit = min(max(file.size * MAX_EXPANSION, MAX_DOCUMENT_BYTES), MAX_FILE_BYTES)
        self._spent = 0

    def check(self, size: int) -> None:
        if self._spent + size > self._limit:
            raise ArchiveError(
                self._shown,
                f"it expands past the limit of {MAX_EXPANSION} times its size "
                f"or {MAX_FILE_BYTES >> 30} GiB; unpack it first if it is sound",
            )

    def spend(self, size: int) -> None:
        self.check(size)
        self._spent += size


class _Expanding(io.RawIOBase):
    def __init__(self, stream: Any, shown: str, budget: _Budget | None) -> None:
        self._stream, self._shown, self._budget = stream, shown, budget

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _archive_errors(self._shown):
            block = self._stream.read(len(buffer))
        if self._budget:
            self._budget.spend(len(block))
        buffer[: len(block)] = block
        return len(block)


def unpack(file: InputFile) -> Iterator[OpenFile]:
    """Each entry can be read until the next is taken."""
    with file.open() as opened:
        # A pipe, as in `<(...)`, can't give its head twice.
        stream = opened if opened.seekable() else spool(opened, file.shown)
        head = stream.read(HEAD_BYTES)
        stream.seek(0)
        entry = OpenFile(file.name, file.shown, stream, head, file.is_member)
        yield from _unpack(entry, _Budget(file), 0)


def _unpack(entry: OpenFile, budget: _Budget, depth: int) -> Iterator[OpenFile]:
    if entry.head.startswith(b"\x1f\x8b"):
        contents = _gunzip(entry, budget)
    elif entry.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        contents = _unzip(entry, budget)
    elif entry.head[257:263] in (b"ustar\0", b"ustar "):
        contents = _untar(entry, budget)
    else:
        yield entry
        return
    if depth == MAX_NESTING:
        raise ArchiveError(entry.shown, f"archives are nested more than {MAX_NESTING} deep")
    with _archive_errors(entry.shown):
        for inner in contents:
            if inner.name.endswith((".xlsx", ".docx")) and inner.stream.seekable():
                yield inner
            else:
                yield from _unpack(inner, budget, depth + 1)


def _gunzip(entry: OpenFile, budget: _Budget) -> Iterator[OpenFile]:
    with gzip.GzipFile(fileobj=entry.stream) as stream:
        yield _inner(entry.name.removesuffix(".gz"), entry.shown, stream, entry.is_member, budget)


def _unzip(entry: OpenFile, budget: _Budget) -> Iterator[OpenFile]:
    with entry.seekable() as stream, zipfile.ZipFile(stream) as archive:
        budget.check(sum(member.file_size for member in archive.infolist()))
        if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
            # An office document: one file, though it is a zip.
            suffix = ".docx" if any(n.startswith("word/") for n in archive.namelist()) else ".xlsx"
            stream.seek(0)
            yield replace(entry, name=entry.name.removesuffix(suffix) + suffix, stream=stream)
            return
        members = [each for each in archive.infolist() if may_hold_reports(each.filename)]
        members.sort(key=lambda each: name_order(each.filename))
        for number, member in enumerate(members, 1):
            shown = member_location(entry.shown, member.filename, number)
            try:
                opened = archive.open(member)
            except RuntimeError:
                raise ArchiveError(shown, "it is encrypted, or packed in an unusual way") from None
            with opened:
                yield _inner(member.filename, shown, opened, True, budget)


def _untar(entry: OpenFile, budget: _Budget) -> Iterator[OpenFile]:
    with tarfile.open(fileobj=entry.stream, mode="r|") as archive:
        # Links are passed over, so nothing leads outside the archive.
        members = (each for each in archive if each.isfile() and may_hold_reports(each.name))
        for number, member in enumerate(members, 1):
            shown = member_location(entry.shown, member.name, number)
            # Its bytes were counted as the tar's, unless they are a sparse file's holes.
            counted = budget if member.issparse() else None
            yield _inner(member.name, shown, archive.extractfile(member), True, counted)


def _inner(name: str, shown: str, stream: Any, is_member: bool, budget: _Budget | None) -> OpenFile:
    buffered = io.BufferedReader(_Expanding(stream, shown, budget), HEAD_BYTES)
    return OpenFile(name, shown, buffered, buffered.peek(HEAD_BYTES), is_member)


@contextmanager
def _archive_errors(shown: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGED:
        raise ArchiveError(shown, "the archive is damaged or cut short") from None
