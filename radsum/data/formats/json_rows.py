"""JSON as a list (MEDIQA's shape), as one object, or as lines; FHIR in any of these."""

import json
from collections.abc import Iterator
from io import TextIOWrapper

from ..columns import CONTENT, NO_CONTENT, Row, match_columns
from ..limits import MAX_DOCUMENT_BYTES, FileError
from ..settings import ReadSettings
from .decoding import open_text, read_lines, read_whole
from .fhir import read_resource
from .unpack import Entry


def read_json(entry: Entry, head: str, settings: ReadSettings) -> Iterator[Row]:
    first, _, rest = head.strip().partition("\n")
    if entry.name.lower().endswith((".jsonl", ".ndjson")) and first.strip() not in ("{", "["):
        return _read_lines(entry, settings)
    if first.startswith("["):
        return _read_list(entry, settings)
    if not rest or first.rstrip().endswith("}") or rest.startswith("{"):
        return _read_lines(entry, settings)
    return _read_object(entry, settings)


def _read_lines(entry: Entry, settings: ReadSettings) -> Iterator[Row]:
    for number, line in enumerate(read_lines(entry, settings), 1):
        if line.strip():
            try:
                value = json.loads(line)
            except (ValueError, RecursionError):
                yield Row(f"line {number}", {}, "the line is not valid JSON")
            else:
                yield from _rows(value, f"line {number}", settings)


def _read_object(entry: Entry, settings: ReadSettings) -> Iterator[Row]:
    try:
        value = json.loads(read_whole(entry, settings))
    except (ValueError, RecursionError) as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise FileError(entry.shown + line, "it is not valid JSON") from None
    yield from _rows(value, "", settings)


class _Utf8:
    """Feeds the parser, and stops an item that grows past the limit."""

    def __init__(self, text: TextIOWrapper, shown: str) -> None:
        self._text, self._shown = text, shown
        self.pending = 0

    def read(self, size: int) -> bytes:
        self.pending += size
        if self.pending > MAX_DOCUMENT_BYTES:
            limit = MAX_DOCUMENT_BYTES >> 20
            raise FileError(self._shown, f"an item is larger than the limit of {limit} MiB")
        return self._text.read(size).removeprefix("\ufeff").encode()


def _read_list(entry: Entry, settings: ReadSettings) -> Iterator[Row]:
    import ijson

    number = 0
    with open_text(entry, settings) as text:
        source = _Utf8(text, entry.shown)
        try:
            for value in ijson.items(source, "item", multiple_values=True, buf_size=1 << 20):
                number, source.pending = number + 1, 0
                yield from _rows(value, f"item {number}", settings)
        except (ijson.JSONError, ArithmeticError):
            raise FileError(f"{entry.shown}, item {number + 1}", "it is not valid JSON") from None


def _rows(value: object, position: str, settings: ReadSettings) -> Iterator[Row]:
    if not isinstance(value, dict):
        yield Row(position, {}, "the row is not a JSON object")
        return
    if "resourceType" in value:
        yield from read_resource(value, position)
        return
    cells = list(value.values())
    columns = match_columns(list(value), settings)
    lists = [
        cell for cell in cells if isinstance(cell, list) and cell and isinstance(cell[0], dict)
    ]
    if CONTENT & columns.keys() or len(lists) != 1:
        problem = "" if CONTENT & columns.keys() else NO_CONTENT
        yield Row(position, {field: cells[at] for field, at in columns.items()}, problem)
    else:  # An envelope, such as {"reports": [...]}.
        for number, item in enumerate(lists[0], 1):
            yield from _rows(item, f"{position}, item {number}".removeprefix(", "), settings)
