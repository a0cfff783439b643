"""HL7 v2 ORU messages: one report for each OBR segment, from its OBX segments."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ..columns import Row
from ..limits import MAX_DOCUMENT_BYTES, FileError
from ..sections.headings import opening_role
from ..settings import Column, ReadSettings
from .coded import coded_header
from .decoding import read_lines
from .unpack import Entry

_SEGMENT = re.compile(r"[A-Z][A-Z0-9]{2}(?:[^\w\s]|$)")
_ENVELOPE = ("FHS", "BHS", "BTS", "FTS")
_ESCAPE = r"(?:[HNFRSTE]|\.(?:br|sp|fi|nf|in|ti|sk|ce)[ +-]?\d*|X(?:[0-9A-Fa-f]{2})+)"


def read_oru(entry: Entry, settings: ReadSettings) -> Iterator[Row]:
    for number, segments in enumerate(_messages(entry, settings), 1):
        position = f"message {number}"
        try:
            rows = _rows(segments, position)
        except Exception:  # The parser has no one error, and each may quote the message.
            rows = [Row(position, {}, "it is not a valid HL7 v2 message")]
        yield from rows


def _messages(entry: Entry, settings: ReadSettings) -> Iterator[list[str]]:
    segments: list[str] = []
    size = 0
    for line in read_lines(entry, settings):
        segment = line.strip("\x0b\x1c\n")  # MLLP's framing.
        if segment.startswith("MSH") and _SEGMENT.match(segment) and segments:
            yield segments
            segments, size = [], 0
        if segment.strip() and not segment.startswith(_ENVELOPE):
            segments.append(segment)
            size += len(segment)
        if size > MAX_DOCUMENT_BYTES:
            limit = MAX_DOCUMENT_BYTES >> 20
            raise FileError(entry.shown, f"a message is larger than the limit of {limit} MiB")
    if segments:
        yield segments


def _rows(segments: list[str], position: str) -> list[Row]:
    import hl7

    if not all(line[3:4] in ("", segments[0][3]) and _SEGMENT.match(line) for line in segments):
        return [Row(position, {}, "a line break stands inside an HL7 segment; write it as \\.br\\")]
    message = hl7.parse("\r".join(segments))
    if _first(message[0], 9) != "ORU":
        return [Row(position, {}, "the HL7 message is not an ORU result")]
    patient = ""
    orders: list[tuple[str, Any, list[Any]]] = []
    for segment in message:
        name = str(segment[0])
        if name == "PID":
            patient = _first(segment, 3) or _first(segment, 2)
        elif name == "OBR":
            orders.append((patient, segment, []))
        elif name == "OBX" and orders and _first(segment, 2) in ("TX", "FT", "ST", ""):
            orders[-1][2].append(segment)
    rows = [Row(position, _cells(message, *order)) for order in orders]
    return rows or [Row(position, {}, "the HL7 message has no OBR segment")]


def _cells(message: Any, patient: str, order: Any, results: list[Any]) -> dict[Column, object]:
    pieces = []
    for header, run in groupby(results, lambda each: coded_header(_parts(each, 3))):
        text = "\n".join(_text(message, _field(each, 5)) for each in run)
        has_header = opening_role(text) not in (None, "signature")
        pieces.append(f"{header}:\n{text}" if header and not has_header else text)
    return {
        "id": _first(order, 3) or _first(order, 2) or _first(message[0], 10),
        "patient_id": patient,
        "text": "\n".join(pieces),
        "date": _first(order, 7),
        "status": _first(order, 25) or next((_first(each, 11) for each in results), ""),
        "revision": _first(order, 22) or _first(message[0], 7),
    }


def _field(segment: Any, number: int) -> str:
    return str(segment[number]) if number < len(segment) else ""


def _parts(segment: Any, number: int) -> list[str]:
    return re.split(f"[{re.escape(segment.separators[2:])}]", _field(segment, number))


def _first(segment: Any, number: int) -> str:
    return _parts(segment, number)[0].strip('"')


def _text(message: Any, value: str) -> str:
    """Only well-formed escapes go to the library, which drops text after others, and logs it."""

    def unescape(match: re.Match[str]) -> str:
        sequence = match[0]
        if sequence[1] == ".":  # A count of spaces or lines changes nothing here.
            sequence = sequence[:4] + message.esc
        return str(message.unescape(sequence, {"H": "", "N": ""}))

    escape = re.escape(message.esc)
    return re.sub(escape + _ESCAPE + escape, unescape, value.replace(message.separators[2], "\n"))
