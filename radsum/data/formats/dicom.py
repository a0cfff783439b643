"""DICOM Structured Reports, and reports that DICOM wraps as PDF or CDA. Images are passed over."""

import io
import logging
import warnings
import zlib
from collections.abc import Iterator
from typing import Any

from ..columns import Row
from ..limits import MAX_DOCUMENT_BYTES, NO_TEXT, REPORT_TOO_LONG, RowError
from ..settings import Column
from .cda import attached_cells
from .coded import CodedSection, coded_cells, part_kind
from .studies import study_cells
from .unpack import OpenFile

_STORAGE = "1.2.840.10008.5.1.4.1.1."
_STRUCTURED = tuple(f"{_STORAGE}88.{number}" for number in (11, 22, 33, 34, 35))
_WRAPPED = (f"{_STORAGE}104.1", f"{_STORAGE}104.2")
_DEFLATED = b"1.2.840.10008.1.2.1.99"
_DOSE_REPORT = "113701"
_PREAMBLE = 128
_NO_REPORT = Row("", {}, passed_over="DICOM images and other objects that are no reports")


def is_dicom(entry: OpenFile) -> bool:
    return entry.head[_PREAMBLE:].startswith(b"DICM") or entry.name.lower().endswith(".dcm")


def read_dicom(entry: OpenFile) -> Row:
    import pydicom

    if entry.head[_PREAMBLE:].startswith(b"DICM") and not any(
        each.encode() in entry.head for each in (*_STRUCTURED, *_WRAPPED)
    ):
        return _NO_REPORT  # An image is not read past its head.
    content = entry.stream.read(MAX_DOCUMENT_BYTES)
    logger = logging.getLogger("pydicom")  # Its warnings quote values.
    logger.handlers, logger.propagate = [logging.NullHandler()], False
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _check_size(content)
            dataset = pydicom.dcmread(io.BytesIO(content), force=True, stop_before_pixels=True)
            return _row(dataset)
    except RowError:
        raise
    except Exception:  # The library has no one error.
        raise RowError("the DICOM file is damaged or cut short") from None


def _check_size(content: bytes) -> None:
    """The library inflates a deflated file whole, and takes one that is cut short as it is."""
    if _DEFLATED in content[:1024]:
        start = _PREAMBLE + 16 + int.from_bytes(content[_PREAMBLE + 12 : _PREAMBLE + 16], "little")
        content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(
            content[start:], MAX_DOCUMENT_BYTES
        )
    if len(content) == MAX_DOCUMENT_BYTES:
        raise RowError(REPORT_TOO_LONG)


def _row(dataset: Any) -> Row:
    for element in dataset.elements():
        if element.is_raw and 0xFFFFFFFF > element.length > len(element.value or b""):
            raise EOFError
    if dataset.SOPClassUID in _WRAPPED:
        content = bytes(dataset.EncapsulatedDocument).rstrip(b"\0")
        texts, aside = attached_cells(content, "utf-8")
    elif dataset.SOPClassUID in _STRUCTURED and _DOSE_REPORT not in _names(dataset):
        texts, aside = coded_cells(_parts(dataset))
    else:
        return _NO_REPORT
    context = [
        _value(each)
        for each in dataset.get("ContentSequence", ())
        if each.get("ValueType") == "CODE"
        if each.get("RelationshipType") == "HAS CONCEPT MOD"
    ]
    said = (str(dataset.get(name, "")) for name in ("BodyPartExamined", "StudyDescription"))
    cells: dict[Column, object] = {
        "id": dataset.get("AccessionNumber") or str(dataset.get("StudyInstanceUID", "")),
        "site": dataset.get("InstitutionName") or dataset.get("IssuerOfPatientID"),
        "patient_id": dataset.get("PatientID"),
        "patient_name": str(dataset.get("PatientName", "")),
        "date": dataset.get("StudyDate") or dataset.get("ContentDate"),
        "revision": f"{dataset.get('ContentDate') or ''}{dataset.get('ContentTime') or ''}",
        "status": _status(dataset),
        **study_cells(*said, *context, *_names(dataset)[1:]),
    }
    return Row("", cells | texts, "" if texts else NO_TEXT, aside=aside)


def _status(dataset: Any) -> str:
    if stated := dataset.get("PreliminaryFlag"):
        return str(stated)
    flags = dataset.get("CompletionFlag"), dataset.get("VerificationFlag")
    return "preliminary" if "PARTIAL" in flags or "UNVERIFIED" in flags else "final"


def _parts(container: Any) -> Iterator[CodedSection]:
    for item in _contents(container):
        is_section = part_kind(_names(item))[0] != "unknown"
        if item.ValueType == "CONTAINER" and not is_section and _has_sections(item):
            yield from _parts(item)
        else:
            yield CodedSection(
                _names(item), _text(item, is_labelled=not is_section and _is_measure(item))
            )


def _has_sections(container: Any) -> bool:
    return any(part_kind(_names(each))[0] != "unknown" for each in _contents(container))


def _is_measure(item: Any) -> bool:
    return bool(item.ValueType in ("NUM", "CODE"))


def _text(item: Any, *, is_labelled: bool) -> str:
    """An item's value and its children's. A name such as "Finding" is left off."""
    lines = [_value(item)]
    for each in _contents(item):
        kind, label = part_kind(_names(each))
        if kind != "other":
            named = (kind == "findings" and bool(label)) or (
                kind == "unknown" and _is_measure(each)
            )
            lines.append(_text(each, is_labelled=named))
    text = (" " if item.get("ContinuityOfContent") == "CONTINUOUS" else "\n").join(
        filter(None, lines)
    )
    return f"{_names(item)[-1]}: {text}" if text and is_labelled and _names(item) else text


def _contents(item: Any) -> list[Any]:
    """Without the context of the observation, which is people, devices and languages."""
    wanted = ("CONTAINS", "HAS PROPERTIES")
    return [each for each in item.get("ContentSequence", ()) if each.RelationshipType in wanted]


def _value(item: Any) -> str:
    if codes := item.get("ConceptCodeSequence"):
        return str(codes[0].CodeMeaning)
    if measured := item.get("MeasuredValueSequence"):
        unit = measured[0].MeasurementUnitsCodeSequence[0].CodeValue
        return f"{measured[0].NumericValue} {'' if unit == '1' else unit}".strip()
    return str(item.get("TextValue") or "")


def _names(item: Any) -> list[str]:
    codes = item.get("ConceptNameCodeSequence") or ()
    return [str(each.get(name, "")) for each in codes for name in ("CodeValue", "CodeMeaning")]
