"""Text for pretraining, streamed, without the held-out reports and their patients' other notes."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from ..cleaning import clean_text
from ..report import Report, Unreadable
from .cells.identifiers import mask_identifiers
from .cells.markup import plain_text
from .columns import Row
from .formats.charsets import read_lines
from .formats.documents import file_ids
from .formats.unpack import OpenFile
from .intake import EXCLUDED, report_identity
from .limits import MAX_REPORT_CHARACTERS
from .locations import InputFile
from .readers import read_rows
from .sections.boilerplate import boilerplate_kind
from .sections.headings import opening_role
from .sections.parser import without_people
from .settings import DataSettings, ReadSettings
from .splits import hashed_part

HELD_OUT = "validation or test report, or its patient"
_WORD = re.compile(r"[^\W_]+")
_HEADER_WORDS = frozenset(("findings", "impression", "conclusion", "opinion"))
_PREFIX = 8  # Words. A shorter passage is only matched as a whole.
_TELLING = 12  # Words. A shorter section alone is a template sentence, not a report.
_DOCUMENT_CHARACTERS = MAX_REPORT_CHARACTERS // 2


class HeldOut:
    """Knows a validation or test report again by its ids or, in other dress, by its words."""

    def __init__(self, reports: Iterable[Report], settings: DataSettings) -> None:
        self._settings = settings
        self._with_test = settings.sources.keys() != settings.tests.keys()
        self._keys: set[int] = set()
        self._passages: set[int] = set()
        self._lengths: defaultdict[int, set[int]] = defaultdict(set)
        for report in reports:
            self._keys |= {report_identity(report), hash(("patient", report.patient_id))}
            findings, impression = _words(report.findings), _words(report.impression)
            telling = [part for part in (findings, impression) if len(part) >= _TELLING]
            for passage in (findings + impression, *telling):
                self._passages.add(hash(passage))
                self._lengths[hash(passage[:_PREFIX])].add(len(passage))
            self._passages.add(hash(findings))

    def has_report(self, report: Report, text: str) -> bool:
        if report_identity(report) in self._keys:
            return True
        if report.patient_id and hash(("patient", report.patient_id)) in self._keys:
            return True
        # Also what will be held out once it is labelled: pretraining outlives a week's splits.
        splittable = report.patient_id or (report.has_id and report.findings and report.impression)
        if splittable and hashed_part(report, self._settings, with_test=self._with_test) != "train":
            return True
        # Another patient's report may well be the same template.
        return not report.patient_id and self.has_text(text)

    def has_text(self, text: str) -> bool:
        words = _words(text)
        if hash(words) in self._passages:
            return True
        prefixes = map(hash, zip(*(words[shift:] for shift in range(_PREFIX)), strict=False))
        return any(
            hash(words[start : start + length]) in self._passages
            for start, prefix in enumerate(prefixes)
            for length in self._lengths.get(prefix, ())
        )


def _words(text: str) -> tuple[str, ...]:
    return tuple(word for word in _WORD.findall(text.lower()) if word not in _HEADER_WORDS)


def corpus_documents(
    files: Sequence[InputFile],
    settings: ReadSettings,
    held_out: HeldOut,
    is_excluded: Callable[[Report], bool],
    left_out: Counter[str],
    on_kept: Callable[[Report], object] = lambda report: None,
) -> Iterator[str]:
    """One line of a document for each line of its source, or for each section of a report."""

    def read_text(entry: OpenFile, settings: ReadSettings) -> Iterator[Row]:
        ids = file_ids(entry)
        for lines in _documents(read_lines(entry, settings)):
            # A file with one report to a line loses only that line.
            if len(lines) > 1 and not any(map(opening_role, lines[1:])):
                kept = [line for line in lines if not held_out.has_text(line)]
                left_out.update([HELD_OUT] * (len(lines) - len(kept)))
                lines = kept
            # The name of a large file is not the id of the reports in it.
            yield Row("", {**(ids if entry.is_member else {}), "text": "\n".join(lines)})

    for row, report in read_rows(files, settings, read_text):
        if isinstance(report, Unreadable):
            left_out[report.reason] += 1
            continue
        whole = row.cells.get("text")
        sections = (report.background, report.findings, report.impression, report.addendum)
        is_whole = isinstance(whole, str) and whole.strip() and not row.cells.get("impression")
        lines = _lines(str(whole)) if is_whole else sections
        text = "\n".join(filter(None, map(clean_text, lines)))
        if not text:
            continue
        if is_excluded(report):
            left_out[EXCLUDED] += 1
        elif held_out.has_report(report, text):
            left_out[HELD_OUT] += 1
        else:
            on_kept(report)
            yield text


def _lines(note: str) -> list[str]:
    return mask_identifiers(without_people(plain_text(note.strip()))).splitlines()


def _documents(lines: Iterable[str]) -> Iterator[list[str]]:
    """Paragraphs, with the sections of one report kept together."""
    document: list[str] = []
    size, gap, concluded, headed = 0, False, False, False
    for whole in lines:
        gap = gap or not whole.strip()
        for start in range(0, len(whole.rstrip()), _DOCUMENT_CHARACTERS):
            line = whole[start : start + _DOCUMENT_CHARACTERS].strip()
            role = opening_role(line)
            opens = role in ("findings", "history", "technique")
            closes = role in ("impression", "addendum") or (
                gap and boilerplate_kind(line[:200]) == "signature"
            )
            ends = (gap and not closes and (concluded or not headed)) or (concluded and opens)
            if document and (ends or size + len(line) > _DOCUMENT_CHARACTERS):
                yield document
                document, size, concluded, headed = [], 0, False, False
            document.append(line)
            size, gap = size + len(line) + 1, False
            headed = headed or opens
            concluded = concluded or role == "impression"
    if document:
        yield document
