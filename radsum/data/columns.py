"""Which column holds which field, and how a row of cells becomes a report."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, cast

from ..cleaning import clean_date, clean_text
from ..report import Report, Unreadable
from .cells.markup import plain_text
from .cells.patients import mask_patient, patient_name, patient_of
from .cells.status import status_in_text, status_of
from .cells.texts import TEXT_CELLS, report_texts
from .limits import MAX_REPORT_CHARACTERS, REPORT_TOO_LONG, RowError
from .reading import ReadLog
from .settings import Column, ReadSettings

_PATIENT_IDS = (
    "patientid subjectid mrn patientmrn medicalrecordnumber patid pid personid patmrnid patmrn"
    " mrnnumber mrnno mrnid medrecno medrecnum medicalrecordno hospitalnumber hospitalno hospno"
    " patientnumber patientno patientnum patientidentifier patientkey patientdurablekey ptid"
    " unitnumber unitno urnumber urn empi mpi enterpriseid personnumber participantid patienticn"
    " patientsid nhsnumber nhsno chinumber nhi"
)
# Of two columns for one field, the one that is named earlier here is taken.
_USUAL_NAMES: dict[Column, str] = {
    "id": "id reportid studyid accession accessionnumber accessionno accessionnum accessionid"
    " examid noteid studyinstanceuid uid orderprocid accessionnbr accnum accno reportnumber"
    " documentid orderid ordernumber examnumber eventid",
    "patient_id": f"{_PATIENT_IDS} patient",
    "other_patient_id": f"patient {_PATIENT_IDS}",
    "patient_name": "patientname patname patientfullname ssn patientssn",
    "site": "site siteid sitecode facility facilityid sendingfacility hospital institution",
    "line": "line linenumber lineno linenum linenbr lineid lineseq noteline textline seq seqno"
    " seqnum sequence sequencenumber sequenceno setid",
    "section": "section sectionname sectiontype",
    "findings": "findings finding findingstext reportfindings sectionfindings",
    "impression": "impression impressions impressiontext reportimpression sectionimpression"
    " conclusion conclusions opinion summary",
    "background": "background",
    "indication": "indication indications clinicalindication reasonforexam reasonforstudy",
    "history": "history clinicalhistory clinicalinformation clinicaldetails",
    "comparison": "comparison comparisons",
    "text": "text reporttext fulltext fullreport radiologyreport reportbody notetext report"
    " narrative note body content resulttext narrativetext reportnarrative documenttext"
    " reportcontent linetext sectiontext",
    "addendum": "addendum addenda",
    "date": "date studydate examdate reportdate studydatetime examdatetime charttime chartdate",
    "status": "reportstatus resultstatus status notestatus documentstatus docstatus",
    "revision": "revision version reportversion updatedat lastupdated modified issued signedat",
    "drafted_by": "draftedby",
    "modality": "modality modalitycode studymodality",
    "body_part": "bodypart bodypartexamined bodyregion bodysite",
    "radiologist": "radiologist radiologistid readingradiologist reportingradiologist"
    " radiologistname signedby",
    "source": "source",
    "draft": "draft draftimpression",
}
_EMPTY = frozenset(("NULL", "null", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "\\N", "<NA>"))
_NOBODY = frozenset(("", "-", "0", "false", "no", "none", "unknown", "human", "radiologist"))
_KEPT = "kept "  # Begins the key of a cell that is only passed through.
_ROUNDED_ID = re.compile(r"\d[.,]\d+[eE]\+\d+")
_clean_date = lru_cache(maxsize=4096)(clean_date)  # An export has few dates, and many rows.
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
    names: Sequence[str] = ()  # A table's header, or a JSON object's keys.
    aside: str = ""  # Text that came with the report and is no part of it, such as a note.
    is_status_update: bool = False
    passed_over: str = ""  # What it is, where it is no report at all.


def match_columns(names: Sequence[str], settings: ReadSettings) -> Mapping[Column, int]:
    """Each field's index among the names, whatever their case, spaces and underscores."""
    found = _match(tuple(names), tuple(settings.columns.items()))
    if not settings.keep:
        return found
    indices = {plain_name(name): index for index, name in enumerate(names)}
    kept = (name for name in settings.keep if plain_name(name) in indices)
    return found | {_kept(name): indices[plain_name(name)] for name in kept}


def kept_cells(row: Row, settings: ReadSettings) -> list[str | None]:
    """None for a column that the row lacks. A format without columns has the fields' names."""
    values = (row.cells.get(_kept(n), row.cells.get(cast(Column, n), ...)) for n in settings.keep)
    return [None if each is ... else "" if each is None else str(each) for each in values]


def _kept(name: str) -> Column:
    return cast(Column, _KEPT + name)


@lru_cache(maxsize=256)
def _match(names: tuple[str, ...], chosen: tuple[tuple[Column, str], ...]) -> dict[Column, int]:
    indices = {plain_name(name): index for index, name in enumerate(names)}
    found = {field: indices.pop(plain_name(name), -1) for field, name in chosen}
    for field, usual in _USUAL_NAMES.items():
        if found.get(field, -1) < 0:
            found[field] = next(
                (indices.pop(name) for name in usual.split() if name in indices), -1
            )
    return {field: index for field, index in found.items() if index >= 0}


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


def build_report(
    row: Row, file: str, number: int, settings: ReadSettings, reading: ReadLog | None = None
) -> Report | Unreadable:
    """`number` counts the input's rows, and is the id of a row that has none."""
    cells: dict[Column, str] = {}
    problem = row.problem
    for field, value in row.cells.items():
        if field.startswith(_KEPT):
            continue
        try:
            cells[field] = plain_text(cell_text(value)) if field in TEXT_CELLS else cell_text(value)
        except TypeError:
            problem = f"the field {field} is not text"
        except RowError as error:
            problem = str(error)
    given_id = cells.get("id", "")
    if sum(map(len, cells.values())) + len(row.aside) > MAX_REPORT_CHARACTERS:
        problem = REPORT_TOO_LONG
    elif _ROUNDED_ID.fullmatch(given_id) or _ROUNDED_ID.fullmatch(cells.get("patient_id", "")):
        problem = "a spreadsheet has rounded an id; export that column as text"
    if problem:
        location = f"{file}, {row.position}" if row.position else file
        return Unreadable(given_id or str(number), location, problem)

    reading = reading or ReadLog(settings)
    whole = cells.get("text", "")
    patient, others = patient_of(cells, whole, is_mapped="patient_id" in settings.columns)
    if name := patient_name(cells, whole):
        cells |= {each: mask_patient(cells[each], name) for each in TEXT_CELLS if cells.get(each)}
    texts = report_texts(cells, row.aside, reading.style)
    status = status_of(cells["status"], reading.statuses) if "status" in cells else "final"
    if status in ("final", "corrected", "unknown"):
        banners = (status_in_text(cut.source) for cut in texts.cuts)
        status = next(filter(None, banners), status)
    author = cells.get("drafted_by", "")
    report = Report(
        id=given_id or str(number),
        findings=texts.findings,
        background=texts.background,
        impression=texts.impression,
        patient_id=patient,
        addendum=texts.addendum,
        date=_clean_date(cells["date"], settings.date_format) if cells.get("date") else "",
        status=status,
        revision=cells.get("revision", ""),
        drafted_by="" if author.lower() in _NOBODY else author,
        modality=cells.get("modality", ""),
        body_part=cells.get("body_part", ""),
        radiologist=cells.get("radiologist", ""),
        source=cells.get("source", ""),
        draft=clean_text(cells["draft"]) if "draft" in cells else "",
        has_id=bool(given_id),
        unplaced=texts.unplaced,
        other_patient_ids=others,
        site=cells.get("site", ""),
        is_status_update=row.is_status_update,
        file=file,
        position=row.position,
    )
    reading.note_report(report, cells.get("status", ""), texts.cuts)
    return report
