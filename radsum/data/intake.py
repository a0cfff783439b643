"""One input, read once: its reports wait in a temporary file, and a few facts of each in memory."""

import re
import tempfile
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Literal

from ..cleaning import day_number
from ..report import Report, Status, Unreadable
from .dataset import decode_report, encode_report

Part = Literal["train", "validation", "test"]
PARTS: tuple[Part, ...] = ("train", "validation", "test")
PRELIMINARY = "preliminary"
CANCELLED = "cancelled"
REPLACED = "replaced by a later revision"
REPEATED = "repeated id"
EXCLUDED = "on the exclusion list"
_BATCH = 25_000
_BATCH_CHARACTERS = 30_000_000
_HL7_TIME = re.compile(r"((?:19|20)\d{6})(\d{2,6}(?:\.\d+)?)([+-]\d{4})?")


@dataclass(slots=True, repr=False)
class Fact:
    """What is decided about one row, and the hashes that it is decided on. It holds no text."""

    place: str
    reason: str = ""  # Why it is set aside.
    unusable: bool = False  # Set aside for a fault of its own, not by a rule.
    part: Part = "train"
    key: int = 0  # The id; 0 where the input has none.
    patient: int = 0
    content: int = 0
    identity: int = 0  # The id and findings, which tell one report in two sources.
    file: int = 0
    status: Status = "final"
    revision: float = 0
    day: int = 0
    odd_date: bool = False
    drafted: bool = False
    doubts: tuple[str, ...] = ()  # Failed checks that did not set it aside.

    @property
    def stands(self) -> bool:
        """Whether this is the row that speaks for its id."""
        return self.reason not in (PRELIMINARY, CANCELLED, REPLACED, REPEATED)

    def set_aside(self, reason: str, *, unusable: bool = False) -> None:
        self.reason, self.unusable = reason, unusable


Inspect = Callable[[Sequence[Report], Sequence[Fact]], None]


class Intake:
    def __init__(
        self, items: Iterable[Report | Unreadable], inspect: Inspect | None = None
    ) -> None:
        """`inspect` sees each batch of readable reports while their text is in memory."""
        self.facts: list[Fact] = []
        self._lines = tempfile.TemporaryFile()  # noqa: SIM115
        for batch in _batches(iter(items)):
            facts = [_fact(item) for item in batch]
            self.facts += facts
            self._lines.writelines(
                encode_report(item) if isinstance(item, Report) else b"\n" for item in batch
            )
            reports = [item for item in batch if isinstance(item, Report)]
            if inspect and reports:
                inspect(reports, [fact for fact in facts if not fact.unusable])
        _settle_revisions(self.facts)

    def lines(self) -> Iterator[tuple[Fact, bytes]]:
        self._lines.seek(0)
        return zip(self.facts, self._lines, strict=True)

    def reports(self, wanted: Callable[[Fact], bool]) -> Iterator[Report]:
        return (decode_report(line) for fact, line in self.lines() if wanted(fact))

    def kept(self) -> Iterator[Fact]:
        return (fact for fact in self.facts if not fact.reason)

    def kept_reports(self, but: Container[int] = ()) -> Iterator[Report]:
        """The reports that are kept, but for those with one of these identities."""
        return self.reports(lambda fact: not fact.reason and fact.identity not in but)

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
    if report.has_id:
        return hash((report.id, report.findings))
    return hash((report.findings, report.background, report.impression))


def _fact(item: Report | Unreadable) -> Fact:
    if isinstance(item, Unreadable):
        return Fact(item.place, item.reason, unusable=True)
    day = day_number(item.date)
    return Fact(
        item.place,
        key=hash(item.id) if item.has_id else 0,
        patient=hash(item.patient_id),  # The empty string's hash is 0.
        content=hash((item.findings, item.background, item.impression, item.addendum)),
        identity=report_identity(item),
        file=hash(item.file),
        status=item.status,
        revision=_revision_order(item.revision),
        day=day,
        odd_date=bool(item.date) and not day,
        drafted=bool(item.drafted_by),
    )


def _revision_order(revision: str) -> float:
    if not revision:
        return 0
    if re.fullmatch(r"[vV]?\d{1,7}(?:\.\d+)?", revision):
        return float(revision.lstrip("vV"))
    if compact := _HL7_TIME.fullmatch(revision):
        revision = f"{compact[1]}T{compact[2]}{compact[3] or ''}"
    try:
        time = datetime.fromisoformat(revision)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return float(revision) if revision.isdecimal() else 0


def _settle_revisions(facts: Sequence[Fact]) -> None:
    """Of the rows with one id only the latest stands, even where it is itself unusable."""
    standing: dict[int, Fact] = {}
    for fact in facts:
        if fact.status == "preliminary":
            fact.set_aside(PRELIMINARY)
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
