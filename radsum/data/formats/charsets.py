"""An entry's text, in the encoding that the settings name and within the limits."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..limits import MAX_DOCUMENT_BYTES, EncodingError, FileError, RowError
from ..settings import ReadSettings
from .unpack import OpenFile

_TOO_LARGE = f"is larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB"


def head_text(entry: OpenFile, settings: ReadSettings) -> str:
    with decoding_errors(entry, settings):
        head = codecs.getincrementaldecoder(settings.encoding)().decode(entry.head)
        if "\0" in head or head.startswith(("ï»¿", "ÿþ")):
            raise UnicodeError
    return head.removeprefix("\ufeff")


@contextmanager
def open_text(
    entry: OpenFile, settings: ReadSettings, errors: str = "strict"
) -> Iterator[io.TextIOWrapper]:
    """Every kind of line end reads as a line feed."""
    with decoding_errors(entry, settings):
        yield io.TextIOWrapper(entry.stream, encoding=settings.encoding, errors=errors)


def read_lines(entry: OpenFile, settings: ReadSettings, errors: str = "strict") -> Iterator[str]:
    with open_text(entry, settings, errors) as text:
        while line := text.readline(MAX_DOCUMENT_BYTES):
            if len(line) == MAX_DOCUMENT_BYTES:
                raise FileError(entry.shown, f"a line {_TOO_LARGE}")
            # Files that were joined end to end keep each one's byte order mark.
            yield line.removeprefix("\ufeff")


def read_whole(entry: OpenFile, settings: ReadSettings) -> str:
    with open_text(entry, settings) as text:
        whole = text.read(MAX_DOCUMENT_BYTES)
    if len(whole) == MAX_DOCUMENT_BYTES:
        raise FileError(entry.shown, f"the document {_TOO_LARGE}")
    return whole.removeprefix("\ufeff")


def read_bytes(entry: OpenFile) -> bytes:
    content = entry.stream.read(MAX_DOCUMENT_BYTES)
    if len(content) == MAX_DOCUMENT_BYTES:
        raise FileError(entry.shown, f"the document {_TOO_LARGE}")
    return content


def parse_xml(content: bytes) -> Any:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        return ElementTree.fromstring(content)
    except DefusedXmlException:
        raise RowError("XML that declares entities is refused") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        line = f" (line {error.position[0]})" if isinstance(error, ElementTree.ParseError) else ""
        raise RowError(f"it is not well-formed XML in its declared encoding{line}") from None


@contextmanager
def decoding_errors(entry: OpenFile, settings: ReadSettings) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise EncodingError(
            entry.shown,
            f"it is not {settings.encoding.removesuffix('-sig').upper()} text; save it as UTF-8, "
            "or name its encoding, such as cp1252 (Windows-1252) or utf-16, "
            "with --encoding (in a run: data.read.encoding)",
        ) from None
