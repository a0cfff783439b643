"""One input, read once: its reports wait in a temporary file, and a few facts of each in memory."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Literal

from ..cleaning import day_number
from ..report import Report, Status, Unreadable
from ..storage.workspace import disk_errors
from .dataset import decode_report, encode_report
from .drafted import is_corrected, is_drafted
from .revisions import completed, is_partial, revision_order

Part = Literal["train", "validation", "test"]
PARTS: tuple[Part, ...] = ("train", "validation", "test")
PRELIMINARY = "preliminary"
UNKNOWN_STATUS = "a status that is not known"
CANCELLED = "cancelled"
REPLACED = "replaced by a later revision"
JOINED = "joined to the report that it adds to"
REPEATED = "repeated id"
EXCLUDED = "on the exclusion list"
_OUTRANKED = (PRELIMINARY, UNKNOWN_STATUS, CANCELLED, REPLACED, JOINED, REPEATED)
_BATCH = 25_000
_BATCH_CHARACTERS = 30_000_000
_day_number = lru_cache(maxsize=4096)(day_number)


@dataclass(slots=True, repr=False)
class Fact:
    """What is decided about one row, and the hashes that it is decided on. It holds no text."""

    location: str
    reason: str = ""  # Why it is set aside.
    unusable: bool = False  # Set aside for a fault of its own, not by a rule.
    part: Part = "train"
    key: int = 0  # The id; 0 where the input has none.
    patient: int = 0
    content: int = 0
    identity: int = 0  # The id and findings, which tell one report in two sources.
    text: int = 0  # Tells one report under two ids.
    has_both_sections: bool = False
    file: int = 0
    site: int = 0
    status: Status = "final"
    revision: float = 0
    day: int = 0
    odd_date: bool = False
    drafted: bool = False
    corrected: bool = False
    control: bool = False
    doubts: tuple[str, ...] = ()  # Failed checks that did not set it aside.

    @property
    def stands(self) -> bool:
        """Whether this is the row that speaks for its id."""
        return self.reason not in _OUTRANKED

    def set_aside(self, reason: str, *, unusable: bool = False) -> None:
        self.reason, self.unusable = reason, unusable


Inspect = Callable[[Sequence[Report], Sequence[Fact]], None]


class Intake:
    def __init__(
        self, items: Iterable[Report | Unreadable], inspect: Inspect | None = None
    ) -> None:
        """`inspect` sees each batch of readable reports while their text is in memory."""
        self.facts: list[Fact] = []
        with disk_errors(tempfile.gettempdir()):
            self._lines = tempfile.TemporaryFile()  # noqa: SIM115
        self._partial: list[tuple[Report, Fact]] = []
        self._take(items, inspect)
        self._take(self._completed(), inspect)
        _part_sites(self.facts)
        _settle_revisions(self.facts)

    def _take(self, items: Iterable[Report | Unreadable], inspect: Inspect | None) -> None:
        for batch in _batches(iter(items)):
            facts = [_fact(item) for item in batch]
            self.facts += facts
            with disk_errors(tempfile.gettempdir()):
                self._lines.writelines(
                    encode_report(item) if isinstance(item, Report) else b"\n" for item in batch
                )
                self._lines.flush()
            reports = [item for item in batch if isinstance(item, Report)]
            readable = [fact for fact in facts if not fact.unusable]
            self._partial += (p for p in zip(reports, readable, strict=True) if is_partial(p[0]))
            if inspect and reports:
                inspect(reports, readable)

    def _completed(self) -> list[Report]:
        """A row with only an addendum or a new status gives way to the whole report."""
        partial, self._partial, whole = self._partial, [], []
        keys = {fact.key for _, fact in partial}
        others = self.reports(lambda fact: fact.key in keys) if keys else ()
        for report, indices in completed([report for report, _ in partial], others):
            whole.append(report)
            for index in indices:
                partial[index][1].set_aside(JOINED)
        return whole

    def lines(self) -> Iterator[tuple[Fact, bytes]]:
        self._lines.seek(0)
        return zip(self.facts, self._lines, strict=True)

    def reports(self, wanted: Callable[[Fact], bool]) -> Iterator[Report]:
        return (decode_report(line) for fact, line in self.lines() if wanted(fact))

    def kept(self) -> Iterator[Fact]:
        return (fact for fact in self.facts if not fact.reason)

    def kept_reports(self) -> Iterator[Report]:
        return self.reports(lambda fact: not fact.reason)

    def close(self) -> None:
        self._lines.close()


def _batches(items: Iterator[Report | Unreadable]) -> Iterator[list[Report | Unreadable]]:
    while True:
        batch, size = [], 0
        for item in islice(items, _BATCH):
            batch.append(item)
            if isinstance(item, Report):
                size += len(item.findings) + len(item.background) + len(item.impression)
            if size > _BATCH_CHARACTERS:
                break
        if not batch:
            return
        yield batch


def report_identity(report: Report) -> int:
    """Equal, within one process, for one report in two inputs. Template text alone is not."""
    # Earlier releases stored fewer line breaks.
    findings = report.findings.replace("\n", " ")
    if report.has_id:
        return hash((report.id, findings))
    return hash((findings, f"{report.background}|{report.impression}".replace("\n", " ")))


def report_text(report: Report) -> int:
    """Equal, within one process, for reports that differ in no more than case and spacing."""
    text = f"{report.findings}|{report.background}|{report.impression}".lower()
    # Cleaning leaves no other white space.
    return hash(text.encode(errors="replace").translate(None, b" \n"))


def _fact(item: Report | Unreadable) -> Fact:
    if isinstance(item, Unreadable):
        return Fact(item.location, item.reason, unusable=True)
    day = _day_number(item.date)
    return Fact(
        item.location,
        key=hash(item.id) if item.has_id else 0,
        patient=hash(item.patient_id),  # The empty string's hash is 0.
        content=hash((item.findings, item.background, item.impression, item.addendum)),
        identity=report_identity(item),
        text=report_text(item),
        has_both_sections=bool(item.findings and item.impression),
        file=hash(item.file),
        site=hash(item.site),
        status=item.status,
        revision=revision_order(item.revision),
        day=day,
        odd_date=bool(item.date) and not day,
        drafted=is_drafted(item),
        corrected=is_corrected(item),
    )


def _part_sites(facts: Sequence[Fact]) -> None:
    """Two sites may use one id. It is one report only if the patient and the day agree too."""
    first: dict[int, Fact] = {}
    for fact in facts:
        if fact.key and fact.site and (other := first.setdefault(fact.key, fact)).site != fact.site:
            is_same = fact.patient and (fact.patient, fact.day) == (other.patient, other.day)
            fact.key = fact.key if is_same else hash((fact.key, fact.site))


def _settle_revisions(facts: Sequence[Fact]) -> None:
    """Of the rows with one id only the latest stands, even where it is itself unusable."""
    standing: dict[int, Fact] = {}
    for fact in facts:
        if fact.status in ("preliminary", "unknown"):
            fact.set_aside(PRELIMINARY if fact.status == "preliminary" else UNKNOWN_STATUS)
        if not fact.stands:
            continue
        if fact.status == "cancelled":
            fact.set_aside(CANCELLED)
        if not fact.key or (rival := standing.setdefault(fact.key, fact)) is fact:
            continue
        order, rival_order = _order(fact, rival), _order(rival, fact)
        earlier, later = (rival, fact) if order >= rival_order else (fact, rival)
        standing[fact.key] = later
        resent = fact.file != rival.file and fact.patient == rival.patient
        if order != rival_order or resent or later.status != "final":
            earlier.set_aside(REPLACED)
        else:
            earlier.set_aside(REPEATED, unusable=True)


def _order(fact: Fact, other: Fact) -> tuple[float, int]:
    """By revision where both have one, then by status. Ties go to the row that is read last."""
    ranks = {"corrected": 1, "cancelled": 2}
    return fact.revision if other.revision else 0, ranks.get(fact.status, 0)
