"""Files that are one report each (text, a document, XML), and RadSum23's file pairs."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import PurePosixPath

from ..columns import Row
from ..limits import MAX_REPORT_CHARACTERS, REPORT_TOO_LONG, FileError, RowError
from ..locations import FINDINGS_FILE
from ..sections.headings import find_headings
from ..settings import Column, ReadSettings
from .attachments import document_text
from .cda import is_cda, read_cda
from .charsets import open_text, parse_xml, read_bytes, read_lines
from .unpack import OpenFile

_MIMIC = re.compile(r"(?:^|/)(?:p(\d{8})/)?s(\d{8})\.txt$")
_OPENI_LABELS: tuple[Column, ...] = ("indication", "comparison", "findings", "impression")


def read_free_text(entry: OpenFile, settings: ReadSettings) -> Iterator[Row]:
    with open_text(entry, settings) as stream:
        text = stream.read(MAX_REPORT_CHARACTERS + 1).removeprefix("\ufeff")
    yield _one_report(entry, text)


def read_document(entry: OpenFile, settings: ReadSettings) -> Iterator[Row]:
    """PDF, Word, RTF or HTML."""
    yield _one_report(entry, document_text(read_bytes(entry), settings.encoding))


def _one_report(entry: OpenFile, text: str) -> Row:
    if len(text) > MAX_REPORT_CHARACTERS:
        raise FileError(entry.shown, REPORT_TOO_LONG)
    if _holds_several(text):
        cause = "it holds several reports; give each its own file, or its own row of a table"
        raise FileError(entry.shown, cause)
    return Row("", {**file_ids(entry), "text": text})


def _holds_several(text: str) -> bool:
    roles = (each.role for each in find_headings(text, {}) if each.is_sure and not each.in_sentence)
    order = "".join(role[0] for role in roles if role in ("findings", "impression", "addendum"))
    return "a" not in order and re.search("fi+f+i", order) is not None


def file_ids(entry: OpenFile) -> dict[Column, object]:
    if mimic := _MIMIC.search(entry.name):
        return {"id": mimic[2], "patient_id": mimic[1]}
    path = PurePosixPath(entry.name)
    if path.stem == "stdin":
        return {}
    # A name such as report.txt tells reports apart only with its folder.
    return {"id": path.stem if re.search(r"\d", path.stem) else str(path.parent / path.stem)}


def read_xml(entry: OpenFile) -> Iterator[Row]:
    content = read_bytes(entry)
    if is_cda(content):
        row = read_cda(content)
        yield row._replace(
            cells={**row.cells, "id": row.cells.get("id") or file_ids(entry).get("id")}
        )
        return
    root = parse_xml(content)
    if root.find(".//AbstractText") is None:
        raise RowError("it is XML, but not Open-i's or CDA; FHIR is read as JSON")
    citations = root.findall("eCitation") or [root]
    for number, citation in enumerate(citations, 1):
        texts = {
            each.get("Label", "").lower(): "".join(each.itertext())
            for each in citation.iter("AbstractText")
        }
        # The bare number is the id that MEDIQA gives the same report.
        ids = (each.get("id") for tag in ("IUXRId", "pmcId", "uId") for each in citation.iter(tag))
        cells: dict[Column, object] = {label: texts.get(label) for label in _OPENI_LABELS}
        cells["id"] = next(filter(None, ids), None) or file_ids(entry).get("id")
        yield Row(f"citation {number}" if len(citations) > 1 else "", cells)


def read_pair(
    findings: OpenFile, impressions: OpenFile | None, settings: ReadSettings
) -> Iterator[Row]:
    stem = findings.name.removesuffix(FINDINGS_FILE)
    conclusions = read_lines(impressions, settings) if impressions else ()
    pairs = zip_longest(read_lines(findings, settings), conclusions)
    for number, (body, impression) in enumerate(pairs, 1):
        if not (body or "").strip() and not (impression or "").strip():
            continue
        if impressions and None in (body, impression):
            cause = "the findings and impression files have different numbers of lines"
            raise FileError(f"{findings.shown}, line {number}", cause)
        name = f"{stem}-{number}"
        yield Row(f"line {number}", {"id": name, "findings": body, "impression": impression})
