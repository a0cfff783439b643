"""JSON as a list (MEDIQA's shape), as one object, or as lines; FHIR in any of these."""

import json
from collections.abc import Iterator
from io import TextIOWrapper

from ..columns import CONTENT, NO_CONTENT, Row, match_columns
from ..limits import MAX_DOCUMENT_BYTES, FileError
from ..settings import ReadSettings
from .charsets import open_text, read_lines, read_whole
from .fhir import FhirInput
from .unpack import OpenFile

Values = Iterator[tuple[str, object]]  # Each with its position.
_NOT_JSON = object()


def read_json(entry: OpenFile, head: str, settings: ReadSettings, fhir: FhirInput) -> Iterator[Row]:
    for position, value in _values(entry, head, settings):
        if value is _NOT_JSON:
            yield Row(position, {}, "the line is not valid JSON")
        elif isinstance(value, dict) and "resourceType" in value:
            try:
                yield from fhir.read(value, entry.shown, position)
            except RecursionError:
                yield Row(position, {}, "the FHIR resource is nested too deeply")
        else:
            yield _row(value, position, settings)


def _values(entry: OpenFile, head: str, settings: ReadSettings) -> Values:
    first, _, rest = head.strip().partition("\n")
    if entry.name.lower().endswith((".jsonl", ".ndjson")) and first.strip() not in ("{", "["):
        return _read_lines(entry, settings)
    if first.startswith("["):
        return _read_list(entry, settings)
    if not rest or first.rstrip().endswith("}") or rest.startswith("{"):
        return _read_lines(entry, settings)
    return _read_object(entry, settings)


def _read_lines(entry: OpenFile, settings: ReadSettings) -> Values:
    for number, line in enumerate(read_lines(entry, settings), 1):
        if line.strip():
            try:
                value = json.loads(line)
            except (ValueError, RecursionError):
                value = _NOT_JSON
            yield from _unwrapped(value, f"line {number}", settings)


def _read_object(entry: OpenFile, settings: ReadSettings) -> Values:
    try:
        value = json.loads(read_whole(entry, settings))
    except (ValueError, RecursionError) as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise FileError(entry.shown + line, "it is not valid JSON") from None
    yield from _unwrapped(value, "", settings)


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


def _read_list(entry: OpenFile, settings: ReadSettings) -> Values:
    import ijson

    number = 0
    with open_text(entry, settings) as text:
        source = _Utf8(text, entry.shown)
        try:
            for value in ijson.items(source, "item", multiple_values=True, buf_size=1 << 20):
                number, source.pending = number + 1, 0
                yield from _unwrapped(value, f"item {number}", settings)
        except (ijson.JSONError, ArithmeticError):
            raise FileError(f"{entry.shown}, item {number + 1}", "it is not valid JSON") from None


def _unwrapped(value: object, position: str, settings: ReadSettings) -> Values:
    """The items of an envelope, such as {"reports": [...]}, or else the value itself."""
    if isinstance(value, dict) and "resourceType" not in value:
        lists = [
            cell
            for cell in value.values()
            if cell and isinstance(cell, list) and isinstance(cell[0], dict)
        ]
        if len(lists) == 1 and not CONTENT & match_columns(list(value), settings).keys():
            for number, item in enumerate(lists[0], 1):
                yield from _unwrapped(
                    item, f"{position}, item {number}".removeprefix(", "), settings
                )
            return
    yield position, value


def _row(value: object, position: str, settings: ReadSettings) -> Row:
    if not isinstance(value, dict):
        return Row(position, {}, "the row is not a JSON object")
    names, cells = list(value), list(value.values())
    columns = match_columns(names, settings)
    problem = "" if CONTENT & columns.keys() else NO_CONTENT
    return Row(position, {field: cells[at] for field, at in columns.items()}, problem, names)
