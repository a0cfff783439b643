"""An entry's text, in the encoding that the settings name and within the limits."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager

from ..limits import MAX_DOCUMENT_BYTES, FileError
from ..settings import ReadSettings
from .unpack import Entry

_TOO_LARGE = f"is larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB"


def head_text(entry: Entry, settings: ReadSettings) -> str:
    with _decoding_errors(entry, settings):
        head = codecs.getincrementaldecoder(settings.encoding)().decode(entry.head)
        if "\0" in head or head.startswith(("ï»¿", "ÿþ")):
            raise UnicodeError
    return head.removeprefix("\ufeff")


@contextmanager
def open_text(entry: Entry, settings: ReadSettings) -> Iterator[io.TextIOWrapper]:
    """Every kind of line end reads as a line feed."""
    with _decoding_errors(entry, settings):
        yield io.TextIOWrapper(entry.stream, encoding=settings.encoding)


def read_lines(entry: Entry, settings: ReadSettings) -> Iterator[str]:
    with open_text(entry, settings) as text:
        while line := text.readline(MAX_DOCUMENT_BYTES):
            if len(line) == MAX_DOCUMENT_BYTES:
                raise FileError(entry.shown, f"a line {_TOO_LARGE}")
            # Files that were joined end to end keep each one's byte order mark.
            yield line.removeprefix("\ufeff")


def read_whole(entry: Entry, settings: ReadSettings) -> str:
    with open_text(entry, settings) as text:
        whole = text.read(MAX_DOCUMENT_BYTES)
    if len(whole) == MAX_DOCUMENT_BYTES:
        raise FileError(entry.shown, f"the document {_TOO_LARGE}")
    return whole.removeprefix("\ufeff")


@contextmanager
def _decoding_errors(entry: Entry, settings: ReadSettings) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise FileError(
            entry.shown,
            f"it is not {settings.encoding.removesuffix('-sig').upper()} text; save it as UTF-8, "
            "or name its encoding, such as cp1252 (Windows-1252) or utf-16, "
            "with --encoding (in a run: data.read.encoding)",
        ) from None
