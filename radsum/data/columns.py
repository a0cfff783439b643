"""Which column holds which field, and how a row of cells becomes a report."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from ..cleaning import clean_date, clean_text
from ..report import Report, Status, Unreadable
from .limits import MAX_REPORT_CHARACTERS, REPORT_TOO_LONG
from .sections import labelled, section_texts
from .settings import Column, ReadSettings

# Of two columns for one field, the one that is named earlier here is taken.
_USUAL_NAMES: dict[Column, str] = {
    "id": "id reportid studyid accession accessionnumber accessionno accessionnum accessionid"
    " examid noteid studyinstanceuid uid",
    "patient_id": "patientid subjectid mrn patientmrn medicalrecordnumber patid pid patient",
    "findings": "findings finding findingstext reportfindings sectionfindings",
    "impression": "impression impressions impressiontext reportimpression sectionimpression"
    " conclusion conclusions opinion summary",
    "background": "background",
    "indication": "indication indications clinicalindication reasonforexam reasonforstudy",
    "history": "history clinicalhistory clinicalinformation clinicaldetails",
    "comparison": "comparison comparisons",
    "text": "text reporttext fulltext fullreport radiologyreport reportbody notetext report"
    " narrative note body content",
    "addendum": "addendum addenda",
    "date": "date studydate examdate reportdate studydatetime examdatetime charttime chartdate",
    "status": "status reportstatus resultstatus",
    "revision": "revision version reportversion updatedat lastupdated modified issued signedat",
    "drafted_by": "draftedby",
    "modality": "modality modalitycode studymodality",
    "body_part": "bodypart bodypartexamined bodyregion bodysite",
    "radiologist": "radiologist radiologistid readingradiologist reportingradiologist"
    " radiologistname signedby",
    "source": "source",
    "draft": "draft draftimpression",
}
_STATUSES: dict[Status, str] = {
    "preliminary": "preliminary prelim partial registered draft pending unverified p r i s o a",
    "corrected": "corrected correction amended appended addended addendum revised modified c",
    "cancelled": "cancelled canceled enteredinerror deleted withdrawn x d w",
}
_STATUS_OF = {word: status for status, words in _STATUSES.items() for word in words.split()}
_EMPTY = frozenset(("NULL", "null", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "\\N", "<NA>"))
_NOBODY = frozenset(("", "-", "0", "false", "no", "none", "unknown", "human", "radiologist"))
_ROUNDED_ID = re.compile(r"\d[.,]\d+[eE]\+\d+")
_PRELIMINARY = re.compile(r"\W*preliminary (?:report|result)", re.IGNORECASE)
_BACKGROUND: tuple[Column, ...] = ("background", "indication", "history", "comparison")
CONTENT: frozenset[Column] = frozenset(("findings", "impression", "text"))
NO_CONTENT = (
    "no column is named findings, impression or text; "
    "name yours with --column findings=NAME (in a run: data.read.columns)"
)


class Row(NamedTuple):
    """What a format yields: the cells of one report, or why there are none."""

    position: str
    cells: Mapping[Column, object]
    problem: str = ""


def match_columns(names: Sequence[str], settings: ReadSettings) -> Mapping[Column, int]:
    """Each field's place among the names, whatever their case, spaces and underscores."""
    return _match(tuple(names), tuple(settings.columns.items()))


@lru_cache(maxsize=256)
def _match(names: tuple[str, ...], chosen: tuple[tuple[Column, str], ...]) -> dict[Column, int]:
    places = {plain_name(name): place for place, name in enumerate(names)}
    found = {field: places.pop(plain_name(name), -1) for field, name in chosen}
    for field, usual in _USUAL_NAMES.items():
        if found.get(field, -1) < 0:
            found[field] = next((places[name] for name in usual.split() if name in places), -1)
    return {field: place for field, place in found.items() if place >= 0}


def plain_name(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def cell_text(value: object) -> str:
    if isinstance(value, str):
        text = value.strip()
        return "" if text in _EMPTY else text
    if value is None:
        return ""
    if isinstance(value, float | Decimal) and not math.isfinite(value):
        return ""
    if isinstance(value, float | Decimal) and math.fabs(value) < 2**53 and value == int(value):
        return str(int(value))
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "\n".join(value)
    if isinstance(value, list | dict | bytes):
        raise TypeError
    return str(value)


def build_report(row: Row, file: str, number: int, settings: ReadSettings) -> Report | Unreadable:
    """`number` counts the input's rows, and is the id of a row that has none."""
    cells: dict[Column, str] = {}
    problem = row.problem
    for field, value in row.cells.items():
        try:
            cells[field] = cell_text(value)
        except TypeError:
            problem = f"the field {field} is not text"
    given_id, patient = cells.get("id", ""), cells.get("patient_id", "")
    if sum(map(len, cells.values())) > MAX_REPORT_CHARACTERS:
        problem = REPORT_TOO_LONG
    elif _ROUNDED_ID.fullmatch(given_id) or _ROUNDED_ID.fullmatch(patient):
        problem = "a spreadsheet has rounded an id; export that column as text"
    if problem:
        place = f"{file}, {row.position}" if row.position else file
        return Unreadable(given_id or str(number), place, problem)

    text = cells.get("text", "")
    cut = section_texts(text) if text and not cells.get("findings") else {}
    background = " ".join(labelled(name, cells[name]) for name in _BACKGROUND if cells.get(name))
    status = _STATUS_OF.get(plain_name(cells["status"]), "final") if "status" in cells else "final"
    if _PRELIMINARY.match(text) and "final report" not in text.lower():
        status = "preliminary"
    author = cells.get("drafted_by", "")
    return Report(
        id=given_id or str(number),
        findings=clean_text(cells.get("findings") or cut.get("findings", "")),
        background=clean_text(background or cut.get("background", "")),
        impression=clean_text(cells.get("impression") or cut.get("impression", "")),
        patient_id=patient,
        addendum=clean_text(cells.get("addendum") or cut.get("addendum", "")),
        date=clean_date(cells["date"], settings.date_format) if cells.get("date") else "",
        status=status,
        revision=cells.get("revision", ""),
        drafted_by="" if author.lower() in _NOBODY else author,
        modality=cells.get("modality", ""),
        body_part=cells.get("body_part", ""),
        radiologist=cells.get("radiologist", ""),
        source=cells.get("source", ""),
        draft=clean_text(cells["draft"]) if "draft" in cells else "",
        has_id=bool(given_id),
        file=file,
        position=row.position,
    )
