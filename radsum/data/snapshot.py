"""Read, validate and split every source as it is now, and store the splits."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from .. import progress
from ..errors import InputError
from ..report import Report, Unreadable
from ..storage.workspace import Workspace
from .dataset import SourceSplits, Split
from .freshness import freshness
from .holdout import is_control
from .intake import EXCLUDED, PARTS, Fact, Intake, Part
from .locations import InputFile
from .readers import read_files
from .reading import ReadLog, Understanding
from .settings import DataSettings
from .splits import apply_window, hashed_part, keep_apart, limit_unedited
from .validation.losses import empty_files
from .validation.pairing import pairing_fault
from .validation.quality import InputQuality, Quality, input_quality
from .validation.settings import DataChecks
from .validation.twins import TwinFinder
from .validation.validate import Validator

_SAY_EVERY = 100_000
_UNDRAFTED = " that were written without a draft: withhold the drafts that are marked `control`."
_EVERY_CHECK = DataChecks()
Files = Mapping[str, Sequence[InputFile]]  # By the path that was given.
IsExcluded = Callable[[Report], bool]
EarlierPart = Callable[[str, Report], Part]  # By the name of its source.


class DraftRecord(Protocol):
    """Knows which reports were drafted, where an export doesn't say."""

    def mark(self, report: Report) -> Report: ...

    def shown_anyway(self, source: str, intake: Intake) -> Iterable[Fact]: ...


@dataclass(frozen=True, slots=True)
class Snapshot:
    sources: Mapping[str, Sequence[Intake]]  # Each source's reports, then its test set if any.
    quality: Quality
    settings: DataSettings
    understood: Mapping[str, Understanding]  # By the input's name in `quality`.

    def held_out(self) -> Iterator[Report]:
        """The validation and test reports, and those that would be but for a fault."""
        for intakes in self.sources.values():
            for intake in intakes:
                yield from intake.reports(lambda fact: fact.part != "train")

    def store(self, workspace: Workspace, scratch: Path) -> dict[str, SourceSplits]:
        return {name: self._store(name, workspace, scratch) for name in self.sources}

    def _store(self, name: str, workspace: Workspace, scratch: Path) -> SourceSplits:
        intakes = self.sources[name]

        def stored(wanted: Callable[[Fact], bool]) -> Split:
            rows = (row for intake in intakes for row in intake.lines())
            lines = (line for fact, line in rows if not fact.reason and wanted(fact))
            return store_lines(lines, workspace, scratch)

        facts = [fact for intake in intakes for fact in intake.facts]
        sizes = Counter(fact.part for fact in facts if not fact.reason)
        for part in PARTS:
            if not sizes[part]:
                raise InputError(
                    f"The source {name} has no reports for its {part} split: "
                    f"{sizes.total():,} of {len(facts):,} are left after validation and the "
                    "split rules, and a patient's reports stay together. It needs more"
                    + (_UNDRAFTED if any(fact.drafted for fact in facts) else ".")
                )
        newest = max(fact.day for fact in facts if fact.stands)
        since = newest - self.settings.recent_days
        return SourceSplits(
            train=stored(lambda fact: fact.part == "train"),
            validation=stored(lambda fact: fact.part == "validation"),
            test=stored(lambda fact: fact.part == "test"),
            recent=stored(lambda fact: fact.part == "test" and fact.day > since)
            if newest
            else None,
            set_aside=dict(Counter(fact.reason for fact in facts if fact.reason)),
            drafted=sum(fact.drafted and fact.stands for fact in facts),
            freshness=freshness(intakes, since),
        )


def store_lines(lines: Iterable[bytes], workspace: Workspace, scratch: Path) -> Split:
    path, count = scratch / "split.jsonl", 0
    with path.open("wb") as file:
        for line in lines:
            file.write(line)
            count += 1
    digest = workspace.put_file(path)
    path.unlink()
    return Split(digest=digest, count=count)


@contextmanager
def take_snapshot(
    settings: DataSettings,
    files: Files,
    is_excluded: IsExcluded = lambda report: False,
    checks: DataChecks = _EVERY_CHECK,
    earlier_part: EarlierPart = lambda source, report: "train",
    record: DraftRecord | None = None,
) -> Iterator[Snapshot]:
    validator = Validator(settings.expectations)
    sources: dict[str, list[Intake]] = {name: [] for name in sorted(settings.sources)}
    taken = []
    with ExitStack() as stack:
        for is_test_set, paths in ((False, settings.sources), (True, settings.tests)):
            for name, path in sorted(paths.items()):
                inspector = _Inspector(
                    name, is_test_set, settings, validator, is_excluded, earlier_part
                )
                items = read_files(files[path], settings.read, inspector.reading)
                intake = Intake(_marked(items, record), inspector)
                sources[name].append(stack.enter_context(closing(intake)))
                taken.append((inspector, intake, files[path]))
                for fact in record.shown_anyway(name, intake) if record else ():
                    fact.drafted = True
        keep_apart(sources)
        if settings.window_days:
            for name, intakes in sources.items():
                _check_dates(name, intakes[0])
                apply_window(intakes[0], settings.window_days)
        for intakes in sources.values():
            limit_unedited(intakes[0], settings.max_unedited_ratio)
        validator.confirm_splits(sources)
        twins = TwinFinder()
        inputs = tuple(
            inspector.quality(intake, read, checks, twins) for inspector, intake, read in taken
        )
        quality = Quality(expectations=tuple(validator.names), inputs=inputs)
        understood = {each.name: each.reading.understanding() for each, _, _ in taken}
        yield Snapshot(sources, quality, settings, understood)


def _marked(
    items: Iterable[Report | Unreadable], record: DraftRecord | None
) -> Iterator[Report | Unreadable]:
    return (record.mark(item) if record and isinstance(item, Report) else item for item in items)


@dataclass
class _Inspector:
    """Validates one input's batches, and gives each report its split."""

    source: str
    is_test_set: bool
    settings: DataSettings
    validator: Validator
    is_excluded: IsExcluded
    earlier_part: EarlierPart
    failures: tuple[tuple[str, bool], ...] = ()
    seen: int = 0
    reading: ReadLog = field(init=False)

    def __post_init__(self) -> None:
        self.reading = ReadLog(self.settings.read)

    @property
    def name(self) -> str:
        return f"{self.source} (test set)" if self.is_test_set else self.source

    def __call__(self, reports: Sequence[Report], facts: Sequence[Fact]) -> None:
        with_test = self.source not in self.settings.tests
        control = dict(self.settings.control)
        for report, fact in zip(reports, facts, strict=True):
            if self.is_test_set:
                fact.part = "test"
            else:
                fact.part = hashed_part(report, self.settings, with_test=with_test)
                earlier = self.earlier_part(self.source, report)
                if earlier != "train" and (with_test or earlier != "test"):
                    fact.part = earlier
                fact.control = is_control(report, control)
            if self.is_excluded(report):
                fact.set_aside(EXCLUDED)
        self.failures += (*self.validator.inspect(reports, facts, is_test_set=self.is_test_set),)
        before, self.seen = self.seen, self.seen + len(reports)
        if before // _SAY_EVERY < self.seen // _SAY_EVERY:
            progress.say(f"{self.source}: {self.seen:,} reports read")

    def quality(
        self, intake: Intake, files: Sequence[InputFile], checks: DataChecks, twins: TwinFinder
    ) -> InputQuality:
        faults = [
            pairing_fault(intake) if checks.pairing else "",
            twins.fault(intake.facts) if checks.twins else "",
        ]
        most = self.settings.max_unusable_share
        sound = self.reading.files_of_other_things
        empty = [file for file in empty_files(files, intake) if file not in sound]
        passed_over = self.reading.understanding().passed_over
        return input_quality(self.name, intake, self.failures, most, empty, faults, passed_over)


def _check_dates(name: str, intake: Intake) -> None:
    for fact in intake.kept():
        if fact.odd_date:
            raise InputError(
                f"{fact.location}: data.window_days needs this report's date, which is not written "
                "year first. Set data.read.date_format, such as %m/%d/%Y or %d/%m/%Y."
            )
    if not any(fact.day for fact in intake.kept()):
        progress.say(f"{name}: no report has a date, so data.window_days leaves none out.")
