"""Read reports from any supported input. A format is known by its content, then by its name."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice

from ..report import Report, Unreadable
from .columns import Row, build_report, match_columns
from .formats.attachments import HTML
from .formats.charsets import decoding_errors, head_text, read_lines
from .formats.dicom import is_dicom, read_dicom
from .formats.documents import file_ids, read_document, read_free_text, read_pair, read_xml
from .formats.fhir import FhirInput
from .formats.hl7_messages import MESSAGE_START
from .formats.hl7_reports import read_hl7
from .formats.json_rows import read_json
from .formats.lines import join_lines
from .formats.tables import Header, delimited_header, read_delimited, read_excel, read_parquet
from .formats.unpack import HEAD_BYTES, ArchiveError, OpenFile, unpack
from .limits import MAX_REPORT_CHARACTERS, FileError, RowError
from .locations import FINDINGS_FILE, IMPRESSION_FILE, InputFile, list_files, spool
from .reading import ReadLog
from .sections.headings import opening_role
from .settings import ReadSettings

TextReader = Callable[[OpenFile, ReadSettings], Iterator[Row]]
_DEFAULTS = ReadSettings()
_JSON = re.compile(r"\s*(?:\{\s*[\"'}]|\[\s*[{\]])")
_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[?!a-zA-Z]|\xff\xfe<\0|\xfe\xff\0<")
_COLUMN_NAMES = re.compile(r'"?\w[\w ]{0,40}"?(?:[,;\t|]"?\w[\w ]{0,40}"?)+')
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_TABLE_SUFFIXES = (".csv", ".tsv")
_DOCUMENT_SUFFIXES = (".txt", ".xml", ".pdf", ".rtf", ".doc", ".docx", ".htm", ".html")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_STYLE_REPORTS = 200  # How many of an input's first reports show its house style.


def read_reports(
    path: str, settings: ReadSettings = _DEFAULTS, reading: ReadLog | None = None
) -> Iterator[Report | Unreadable]:
    """One item for each report of the input, in order. A file that can't be read raises."""
    empty = True
    for item in read_files(list_files(path), settings, reading):
        empty = False
        yield item
    if empty:
        raise FileError("stdin" if path == "-" else path, "it holds no reports")


def read_files(
    files: Iterable[InputFile], settings: ReadSettings, reading: ReadLog | None = None
) -> Iterator[Report | Unreadable]:
    """`reading` is told how they were understood."""
    return (item for _, item in read_rows(files, settings, read_free_text, reading))


def read_rows(
    files: Iterable[InputFile],
    settings: ReadSettings,
    read_text: TextReader = read_free_text,
    reading: ReadLog | None = None,
) -> Iterator[tuple[Row, Report | Unreadable]]:
    """Each row beside what was made of it. `read_text` reads the files that are plain text."""
    reading = reading or ReadLog(settings)
    rows = _report_rows(_rows(files, settings, read_text), settings, reading)
    first = list(islice(rows, _STYLE_REPORTS))
    texts = (row.cells.get("text") for _, row in first)
    reading.learn(
        each for each in texts if isinstance(each, str) and len(each) < MAX_REPORT_CHARACTERS
    )
    for number, (file, row) in enumerate(chain(first, rows), 1):
        yield row, build_report(row, file, number, settings, reading)


def _report_rows(
    rows: Iterable[tuple[str, Row]], settings: ReadSettings, reading: ReadLog
) -> Iterator[tuple[str, Row]]:
    """The rows that are reports. An interface engine's table has a whole HL7 message in a cell."""
    names = None
    for file, row in rows:
        if row.names != names and not row.problem:
            names = row.names
            reading.note_columns(names, match_columns(names, settings))
        text = row.cells.get("text")
        found = [row]
        if isinstance(text, str) and "MSH" in text and MESSAGE_START.search(text):
            lines = text.encode(errors="replace").decode().splitlines()
            found = [each._replace(position=row.position) for each in read_hl7(lines, "utf-8")]
        for each in found:
            if each.passed_over:
                reading.note_passed_over(each.passed_over, file)
            else:
                yield file, each


def _rows(
    files: Iterable[InputFile], settings: ReadSettings, read_text: TextReader
) -> Iterator[tuple[str, Row]]:
    halves: dict[str, OpenFile] = {}
    with closing(FhirInput()) as fhir:
        for entry in chain.from_iterable(map(unpack, files)):
            if entry.name.endswith((FINDINGS_FILE, IMPRESSION_FILE)):
                head_text(entry, settings)
                halves[entry.name] = replace(entry, stream=spool(entry.stream, entry.shown))
            else:
                rows = join_lines(_read(entry, settings, read_text, fhir))
                yield from ((entry.shown, row) for row in rows)
        yield from fhir.finish()
    for name in [name for name in halves if name.endswith(FINDINGS_FILE)]:
        findings = halves.pop(name)
        impressions = halves.pop(name.removesuffix(FINDINGS_FILE) + IMPRESSION_FILE, None)
        yield from ((findings.shown, row) for row in read_pair(findings, impressions, settings))
    for entry in halves.values():
        raise FileError(entry.shown, f"there is no {FINDINGS_FILE} file beside it")


def _read(
    entry: OpenFile, settings: ReadSettings, read_text: TextReader, fhir: FhirInput
) -> Iterator[Row]:
    name = entry.name.lower()
    if entry.head.startswith(b"PK") and name.endswith(".xlsx"):
        return read_excel(entry, settings)
    if entry.head.startswith(b"PAR1"):
        return read_parquet(entry, settings)
    if document := _document(entry, settings):
        return _guarded(entry, document)
    # Leniently, since each HL7 message may name its own charset.
    start = entry.head.decode(settings.encoding, errors="ignore")
    is_hl7 = MESSAGE_START.search(start) or name.endswith(".hl7")
    if (
        is_hl7
        and not _JSON.match(start)
        and not name.endswith(_TABLE_SUFFIXES)
        and "\0" not in start
    ):
        return _read_messages(entry, settings)
    try:
        if entry.head.startswith(_OLD_OFFICE):
            cause = "old or encrypted Office files are not read; save it as .xlsx, .docx or text"
            raise FileError(entry.shown, cause)
        head = head_text(entry, settings)
    except FileError as error:
        is_long = len(entry.head) >= HEAD_BYTES  # Too long for one report: it may be a table.
        if not name.endswith(_DOCUMENT_SUFFIXES) or (name.endswith(".txt") and is_long):
            raise
        return _one_lost_report(entry, error)
    if not head.strip() and not (entry.is_member and name.endswith(".txt")):
        return iter(())
    if _JSON.match(head) or name.endswith(_JSON_SUFFIXES):
        return read_json(entry, head, settings, fhir)
    header = delimited_header(head, settings)
    if name.endswith(_TABLE_SUFFIXES) or _is_table(head, header):
        return read_delimited(entry, header, settings)
    rows = read_text(entry, settings)
    return _guarded(entry, rows) if name.endswith(".txt") else rows


def _document(entry: OpenFile, settings: ReadSettings) -> Iterator[Row] | None:
    """The rows of a file that is neither a table nor plain text. None are read yet."""
    is_word = entry.head.startswith(b"PK") and entry.name.endswith(".docx")
    if is_word or entry.head.lstrip().startswith((b"%PDF", b"{\\rtf")) or HTML.match(entry.head):
        return read_document(entry, settings)
    if is_dicom(entry):
        return map(read_dicom, [entry])
    return read_xml(entry) if _XML.match(entry.head) else None


def _read_messages(entry: OpenFile, settings: ReadSettings) -> Iterator[Row]:
    with decoding_errors(entry, settings):
        rows = read_hl7(read_lines(entry, settings, "surrogateescape"), settings.encoding)
        yield next(rows, Row("", {}, "it holds no HL7 message"))
        yield from rows


def _is_table(head: str, header: Header | None) -> bool:
    """Whether text without a table's suffix is one, though perhaps with unknown columns."""
    first = head.lstrip().partition("\n")[0].strip()
    if header and len(header.columns) > 1:
        return True
    if any(map(opening_role, head.strip().splitlines()[1:200])):
        return False
    if _COLUMN_NAMES.fullmatch(first):
        return header is not None or opening_role(first) is None
    return header is not None and first.isidentifier() and not first.isupper()  # One column.


def _guarded(entry: OpenFile, rows: Iterator[Row]) -> Iterator[Row]:
    try:
        yield from rows
    except RowError as error:
        yield from _one_lost_report(entry, FileError(entry.shown, str(error)))
    except FileError as error:
        yield from _one_lost_report(entry, error)


def _one_lost_report(entry: OpenFile, error: FileError) -> Iterator[Row]:
    """Among many files, one bad report is a bad row. A bad table loses more, so it stops all."""
    if not entry.is_member or isinstance(error, ArchiveError):
        raise error from None
    return iter([Row("", file_ids(entry), error.cause)])
