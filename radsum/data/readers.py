"""Read reports from any supported input. A format is known by its content, then by its name."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ..report import Report, Unreadable
from .columns import Row, build_report
from .formats.decoding import head_text
from .formats.documents import file_ids, read_free_text, read_openi, read_pair
from .formats.json_rows import read_json
from .formats.oru import read_oru
from .formats.tables import Header, delimited_header, read_delimited, read_excel, read_parquet
from .formats.unpack import HEAD_BYTES, ArchiveError, Entry, unpack
from .limits import FileError
from .locations import FINDINGS_FILE, IMPRESSION_FILE, InputFile, list_files, spool
from .sections.headings import opening_role
from .settings import ReadSettings

TextReader = Callable[[Entry, ReadSettings], Iterator[Row]]
_DEFAULTS = ReadSettings()
_JSON = re.compile(r"\s*(?:\{\s*[\"'}]|\[\s*[{\]])")
_HL7 = re.compile(r"\s*(?:MSH|FHS|BHS)[^\w\s]{4}")
_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[?!a-zA-Z]|\xff\xfe<\0|\xfe\xff\0<")
_COLUMN_NAMES = re.compile(r'"?\w[\w ]{0,40}"?(?:[,;\t|]"?\w[\w ]{0,40}"?)+')
_UNSUPPORTED = {
    b"%PDF": "PDF is not read; export the reports as text",
    b"{\\rtf": "RTF is not read; export the reports as text",
    b"\xd0\xcf\x11\xe0": "old or encrypted Office files are not read; save it as .xlsx or CSV",
}
_TABLE_SUFFIXES = (".csv", ".tsv")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def read_reports(path: str, settings: ReadSettings = _DEFAULTS) -> Iterator[Report | Unreadable]:
    """One item for each row of the input, in order. A file that can't be read raises."""
    empty = True
    for item in read_files(list_files(path), settings):
        empty = False
        yield item
    if empty:
        raise FileError("stdin" if path == "-" else path, "it holds no reports")


def read_files(files: Iterable[InputFile], settings: ReadSettings) -> Iterator[Report | Unreadable]:
    return (item for _, item in read_rows(files, settings, read_free_text))


def read_rows(
    files: Iterable[InputFile], settings: ReadSettings, read_text: TextReader
) -> Iterator[tuple[Row, Report | Unreadable]]:
    """Each row beside what was made of it. `read_text` reads the files that are plain text."""
    for number, (file, row) in enumerate(_rows(files, settings, read_text), 1):
        yield row, build_report(row, file, number, settings)


def _rows(
    files: Iterable[InputFile], settings: ReadSettings, read_text: TextReader
) -> Iterator[tuple[str, Row]]:
    halves: dict[str, Entry] = {}
    for file in files:
        for entry in unpack(file):
            if entry.name.endswith((FINDINGS_FILE, IMPRESSION_FILE)):
                head_text(entry, settings)
                halves[entry.name] = replace(entry, stream=spool(entry.stream, entry.shown))
            else:
                yield from ((entry.shown, row) for row in _read(entry, settings, read_text))
    for name in [name for name in halves if name.endswith(FINDINGS_FILE)]:
        findings = halves.pop(name)
        impressions = halves.pop(name.removesuffix(FINDINGS_FILE) + IMPRESSION_FILE, None)
        yield from ((findings.shown, row) for row in read_pair(findings, impressions, settings))
    for entry in halves.values():
        raise FileError(entry.shown, f"there is no {FINDINGS_FILE} file beside it")


def _read(entry: Entry, settings: ReadSettings, read_text: TextReader) -> Iterator[Row]:
    name = entry.name.lower()
    if entry.head.startswith(b"PK"):
        if name.endswith(".xlsx"):
            return read_excel(entry, settings)
    elif entry.head.startswith(b"PAR1"):
        return read_parquet(entry, settings)
    try:
        for magic, cause in _UNSUPPORTED.items():
            if entry.head.startswith(magic):
                raise FileError(entry.shown, cause)
        if _XML.match(entry.head):
            return iter(list(read_openi(entry)))
        head = head_text(entry, settings)
    except FileError as error:
        if name.endswith(".txt") and len(entry.head) >= HEAD_BYTES:
            raise  # Too long for one report: it may be a table.
        return _one_lost_report(entry, error)
    if not head.strip() and not (entry.is_member and name.endswith(".txt")):
        return iter(())
    if _JSON.match(head) or name.endswith(_JSON_SUFFIXES):
        return read_json(entry, head, settings)
    if _HL7.match(head) or name.endswith(".hl7"):
        return read_oru(entry, settings)
    header = delimited_header(head, settings)
    if name.endswith(_TABLE_SUFFIXES) or _is_table(head, header):
        return read_delimited(entry, header, settings)
    return _guarded(entry, read_text(entry, settings))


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


def _guarded(entry: Entry, rows: Iterator[Row]) -> Iterator[Row]:
    try:
        yield from rows
    except FileError as error:
        yield from _one_lost_report(entry, error)


def _one_lost_report(entry: Entry, error: FileError) -> Iterator[Row]:
    """Among many files, one bad report is a bad row. A bad table loses more, so it stops all."""
    is_document = entry.name.lower().endswith((".txt", ".xml", ".pdf", ".rtf", ".doc"))
    if not (entry.is_member and is_document) or isinstance(error, ArchiveError):
        raise error
    return iter([Row("", file_ids(entry), error.cause)])
