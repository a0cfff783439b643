"""HL7 v2 results (ORU) and documents (MDM): one report for each order or document."""

import base64
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from ..cells.status import status_of
from ..columns import Row
from ..limits import NO_TEXT, RowError
from ..sections.headings import opening_role
from ..sections.wording import may_be_finding
from ..settings import Column
from .attachments import document_text
from .coded import Coded, CodedSection, coded_cells, part_kind
from .hl7_messages import declared_charset, segments_of, split_messages
from .studies import study_cells

_ESCAPE = r"(?:[HNFRSTE]|\.(?:br|sp|fi|nf|in|ti|sk|ce)[ +-]?\d*|X(?:[0-9A-Fa-f]{2})+)"
_NO_RESULTS = ("ACK", "ADT", "SIU", "ORM", "OMG", "OMI", "ORR", "DFT", "BAR", "MFN")
_TEXT, _CODED = ("TX", "FT", "ST", ""), ("CE", "CWE", "CNE")
_WITHDRAWN = ("D", "W", "X")
_RECORD_NUMBERS = ("MR", "MRN", "PI", "PT", "EPI", "")  # PID-3's types, the best first.
_PERSONAL = re.compile(r"SSN?|SSA|USSSA|DL|PPN")
_COMPLETION = {"AU": "F", "LA": "F"} | dict.fromkeys(("DI", "DO", "IP", "IN", "PA"), "P")
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(repr=False)
class _Order:
    patient: Any = None  # PID.
    request: Any = None  # OBR.
    document: Any = None  # TXA.
    results: list[Any] = field(default_factory=list)
    notes: list[Any] = field(default_factory=list)


def read_hl7(lines: Iterable[str], encoding: str) -> Iterator[Row]:
    """Bytes that are not in `encoding` come as surrogates, and are read as MSH-18 says."""
    for number, message in enumerate(split_messages(lines), 1):
        position = f"message {number}"
        charset = declared_charset(message[0])
        is_undecoded = any(map(_UNDECODED.search, message))
        if is_undecoded and charset in ("", "utf-8", "ascii"):
            raise UnicodeError
        try:
            if is_undecoded:
                message = [
                    each.encode(errors="surrogateescape").decode(charset) for each in message
                ]
            rows = list(_Message(segments_of(message), charset or encoding).rows(position))
        except RowError as error:
            rows = [Row(position, {}, str(error))]
        except Exception:  # The parser has no one error, and each may quote the message.
            rows = [Row(position, {}, "it is not a valid HL7 v2 message")]
        yield from rows


class _Message:
    def __init__(self, segments: list[str], charset: str) -> None:
        import hl7

        self._message = hl7.parse("\r".join(segments))
        self._header, self._charset = self._message[0], charset
        self._kind, self._event, *_ = *_parts(self._header, 9), ""

    def rows(self, position: str) -> Iterator[Row]:
        orders = self._orders()
        if self._kind in _NO_RESULTS or (self._kind, self._event) == ("MDM", "T01"):
            yield Row(position, {}, passed_over=f"HL7 {self._kind} messages")
        elif self._kind not in ("ORU", "MDM"):
            raise RowError("the HL7 message is neither an ORU result nor an MDM document")
        elif not orders:
            raise RowError("the HL7 message has no OBR or TXA segment")
        else:
            # Studies that were read together have one text, under one of their orders.
            with_text = [each for each in orders if each.results or each.notes]
            yield from (self._row(each, position) for each in with_text or orders)

    def _orders(self) -> list[_Order]:
        patient = None
        orders: list[_Order] = []
        is_open = False
        for segment in self._message:
            name = str(segment[0])
            if name == "PID":
                patient, is_open = segment, False
            elif name in ("OBR", "TXA"):
                if not (is_open and self._kind == "MDM"):
                    orders.append(_Order(patient))
                setattr(orders[-1], "request" if name == "OBR" else "document", segment)
                is_open = True
            elif name in ("OBX", "NTE") and is_open:
                (orders[-1].results if name == "OBX" else orders[-1].notes).append(segment)
        return orders

    def _row(self, order: _Order, position: str) -> Row:
        request, document = order.request, order.document
        name = _first(request, 3) or _first(request, 2) or _first(document, 13)
        cells: dict[Column, object] = {
            "id": name or _first(document, 12) or _first(self._header, 10),
            "site": f"{_first(self._header, 4)} {' '.join(_parts(request, 3)[1:3])}",
            "date": _first(request, 7) or _first(document, 4) or _first(document, 6),
            "revision": _first(request, 22) or _first(self._header, 7),
            "radiologist": _first(request, 32) or _first(document, 9),
            **_patient(order.patient),
            **study_cells(
                _first(request, 24), *_parts(request, 4)[1::3], *_parts(document, 2)[1:2]
            ),
        }
        results = [each for each in order.results if part_kind(_parts(each, 3))[0] != "other"]
        standing = [each for each in results if _first(each, 11) not in _WITHDRAWN]
        try:
            texts, aside = self._texts(standing, order.notes)
        except RowError as error:
            return Row(position, cells, str(error))
        if self._event in ("T05", "T06") and texts.keys() == {"text"}:
            is_whole = "findings" in map(opening_role, str(texts["text"]).splitlines())
            texts = texts if is_whole else {"addendum": texts["text"]}
        status = self._status(order, standing, has_addendum="addendum" in texts)
        cells |= {**texts, "status": "X" if results and not standing else status}
        is_update = self._event == "T03" or "U" in (_first(each, 11) for each in order.results)
        is_awaited = status_of(str(cells["status"]), {}) in ("final", "corrected")
        problem = NO_TEXT if is_awaited and not texts and not is_update else ""
        return Row(position, cells, problem, aside=aside, is_status_update=is_update and not texts)

    def _status(self, order: _Order, results: list[Any], *, has_addendum: bool) -> str:
        if self._event == "T11" or _first(order.document, 19) in ("CA", "OB"):
            return "X"
        said = {_first(each, 11) for each in results if _first(each, 2) in (*_TEXT, "ED")}
        completion = _first(order.document, 17)
        status = _COMPLETION.get(completion, completion) or _first(order.request, 25)
        if status == "A" and has_addendum:  # As dictation systems use it.
            status = "C"
        if said & set("PRISO") and status in ("", "F", "C"):
            return "P"
        is_changed = said & set("CAB") or self._event in ("T06", "T08", "T10")
        return "C" if is_changed and status in ("", "F") else status

    def _texts(self, results: list[Any], notes: list[Any]) -> Coded:
        """An attachment, or the notes, are the report only where the segments' own text isn't."""
        inline = [each for each in results if _first(each, 2) in _TEXT or _is_coded_text(each)]
        # Australian senders add the same report again, laid out for display.
        inline = [each for each in inline if "AUSPDI" not in _parts(each, 3)] or [
            each for each in inline if _first(each, 3) == _first(inline[0], 3)
        ]
        parts = [
            CodedSection(names, "\n".join(map(self._value, run)))
            for names, run in groupby(inline, lambda each: _parts(each, 3))
        ]
        noted = "\n".join(self._text(_field(each, 3)) for each in notes)
        if not any(may_be_finding(each.text) for each in parts if _is_body(each)):
            attached = [each for each in results if _first(each, 2) == "ED"]
            if attached or not parts or may_be_finding(noted):
                body = CodedSection(["GDT"], self._attached(attached) if attached else noted)
                parts, noted = [*(each for each in parts if not _is_body(each)), body], ""
        if "impression" in map(opening_role, noted.splitlines()):
            parts, noted = [*parts, CodedSection(["GDT"], noted)], ""
        texts, aside = coded_cells(parts)
        return Coded(texts, f"{aside}\n\n{noted}".strip())

    def _attached(self, results: list[Any]) -> str:
        """The first document, which may be sent in several segments."""
        _, run = next(groupby(results, lambda each: _parts(each, 3)))
        values = [_field(each, 5).split(self._message.separators[3], 4) for each in run]
        encoding = "".join(values[0][-2:-1]).lower()
        data = [self._text(each[-1]) for each in values]
        try:
            if encoding == "base64":
                content = b"".join(map(base64.b64decode, re.split("(?<==)(?!=)", "".join(data))))
            elif encoding == "hex":
                content = bytes.fromhex("".join(data))
            else:
                return "\n".join(data)
        except ValueError:
            raise RowError("the attached document is not valid Base64 or hex") from None
        return document_text(content, self._charset)

    def _value(self, result: Any) -> str:
        if _first(result, 2) in _TEXT:
            return self._text(_field(result, 5))
        repeats = _field(result, 5).split(self._message.separators[2])
        codes = ([*each.split(self._message.separators[3]), ""] for each in repeats)
        return "\n".join(self._text("".join(code[8:9]) or code[1] or code[0]) for code in codes)

    def _text(self, value: str) -> str:
        """Only well-formed escapes go to the library, which drops and logs text after others."""
        message = self._message

        def unescape(match: re.Match[str]) -> str:
            sequence = match[0]
            if sequence[1] == "X":
                content = bytes.fromhex(re.sub(r"[^0-9A-Fa-f]", "", sequence))
                is_byte = len(content) == 1 or self._charset == "ascii"
                return content.decode("cp1252" if is_byte else self._charset, errors="replace")
            if sequence[1] == ".":  # A count of spaces or lines changes nothing here.
                sequence = sequence[:4] + message.esc
            return str(message.unescape(sequence, {"H": "", "N": ""}))

        escape = re.escape(message.esc)
        escapes = rf"(?:{escape}X(?:[0-9A-Fa-f]{{2}})+{escape})+|{escape}{_ESCAPE}{escape}"
        return re.sub(
            escapes, unescape, value.replace('""', "").replace(message.separators[2], "\n")
        )


def _is_body(part: CodedSection) -> bool:
    return part_kind(part.names)[0] in ("body", "findings", "unknown")


def _is_coded_text(result: Any) -> bool:
    kind = part_kind(_parts(result, 3))[0]
    return _first(result, 2) in _CODED and kind in ("findings", "impression")


def _patient(segment: Any) -> dict[Column, object]:
    if segment is None:
        return {}
    repeat, component = segment.separators[2:4]
    given = [f"{each}{component * 4}".split(component) for each in _field(segment, 3).split(repeat)]
    given = [each for each in given if each[0].strip('"')]
    personal = [each for each in given if any(map(_PERSONAL.fullmatch, each[3:5]))]
    ranks = {kind: rank for rank, kind in enumerate(_RECORD_NUMBERS)}
    others = (each for each in given if each not in personal)
    best = min(others, key=lambda each: ranks.get(each[4], len(ranks)), default=None)
    chosen = best[0] if best else _first(segment, 2)
    name = " ".join(_parts(segment, 5)[:2])
    if not chosen:
        return {"patient_name": personal[0][0] if personal else name}
    return {"patient_id": chosen, "other_patient_id": _first(segment, 3), "patient_name": name}


def _field(segment: Any, number: int) -> str:
    return str(segment[number]) if segment is not None and number < len(segment) else ""


def _parts(segment: Any, number: int) -> list[str]:
    value = _field(segment, number)
    return re.split(f"[{re.escape(segment.separators[2:])}]", value) if value else [""]


def _first(segment: Any, number: int) -> str:
    return _parts(segment, number)[0].strip('" ')
