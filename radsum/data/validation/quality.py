"""The result of validation. It is safe to log: counts and locations, never text or ids."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from ...schema import Frozen
from ..intake import PARTS, UNKNOWN_STATUS, Fact, Intake
from .expectations import INCOMPLETE

EMPTY_FILE = "a file holds no reports"
NO_PATIENT = "no patient id, so one patient's reports may fall in different splits"
_MAX_LOCATIONS = 1000
_MAX_INCOMPLETE_SHARE = 0.9
_UNPARSED_DATE = "date not understood; set data.read.date_format"
Action = Literal["unusable", "left out", "kept"]


class DataProblem(Frozen):
    reason: str
    action: Action
    count: int
    places: tuple[str, ...]  # The first locations. The name is part of the stored format.


class InputQuality(Frozen):
    name: str
    read: int
    kept: dict[str, int]  # By split.
    drafted: int
    unusable_share: float
    problems: tuple[DataProblem, ...]
    stop: str  # Why this input stops the run, or empty.


class Quality(Frozen):
    format: Literal[1] = 1
    expectations: tuple[str, ...]
    inputs: tuple[InputQuality, ...]

    @property
    def stops(self) -> list[str]:
        return [f"{each.name}: {each.stop}" for each in self.inputs if each.stop]

    def lines(self) -> list[str]:
        """The result in words: a line for each input, and one for each of its problems."""
        lines = []
        for each in self.inputs:
            kept = (
                ", ".join(f"{count:,} {part}" for part, count in each.kept.items()) or "none kept"
            )
            drafted = f"; {each.drafted:,} drafted by a model" if each.drafted else ""
            lines.append(f"{each.name}: {each.read:,} read; {kept}{drafted}")
            for problem in each.problems:
                first = f" (first at {problem.places[0]})" if problem.places else ""
                lines.append(f"  {problem.count:,} {problem.action}: {problem.reason}{first}")
        return lines


def input_quality(
    name: str,
    intake: Intake,
    batch_failures: Iterable[tuple[str, bool]],
    max_share: float,
    empty_files: Sequence[str],
    faults: Iterable[str],
    passed_over: Mapping[str, int],
) -> InputQuality:
    """`faults` come from the checks across reports, and each one stops the run."""
    counts: Counter[tuple[str, Action]] = Counter()
    locations: defaultdict[tuple[str, Action], list[str]] = defaultdict(list)
    for fact in intake.facts:
        for problem in _problems(fact):
            counts[problem] += 1
            if counts[problem] <= _MAX_LOCATIONS:
                locations[problem].append(fact.location)
    problems = [
        DataProblem(
            reason=reason, action=action, count=count, places=tuple(locations[reason, action])
        )
        for (reason, action), count in counts.most_common()
    ]
    # Preliminary and replaced revisions are not separate reports, and would dilute the share.
    judged = sum(fact.stands or fact.unusable for fact in intake.facts)
    unusable = sum(fact.unusable for fact in intake.facts)
    incomplete = sum(fact.reason in INCOMPLETE for fact in intake.facts)
    current = sum(fact.stands for fact in intake.facts)
    stop = " Also, ".join(filter(None, faults))
    if not judged:
        stop = "it holds no final reports."
        if any(each.reason == UNKNOWN_STATUS for each in problems):
            stop += " Name its statuses in data.read.statuses or --status."
    elif incomplete > _MAX_INCOMPLETE_SHARE * current:
        stop = (
            f"{incomplete:,} of {current:,} reports lack a section: "
            f"{_causes(each for each in problems if each.reason in INCOMPLETE)}. "
            "If that column has an unusual name, give it in data.read.columns or --column."
        )
    elif not stop and unusable > max_share * judged:
        stop = (
            f"{unusable:,} of {judged:,} reports are unusable, more than the {max_share:.0%} that "
            "data.max_unusable_share allows: "
            f"{_causes(each for each in problems if each.action != 'left out')}."
        )
    if empty_files:
        shown = tuple(empty_files[:_MAX_LOCATIONS])
        problems.append(
            DataProblem(reason=EMPTY_FILE, action="left out", count=len(empty_files), places=shown)
        )
    problems += (
        DataProblem(reason=what, action="left out", count=count, places=())
        for what, count in passed_over.items()
    )
    if unlinked := [fact.location for fact in intake.kept() if not fact.patient]:
        problems.append(
            DataProblem(
                reason=NO_PATIENT, action="kept", count=len(unlinked), places=(unlinked[0],)
            )
        )
    for failed, critical in dict(batch_failures).items():
        action: Action = "unusable" if critical else "kept"
        problems.append(DataProblem(reason=failed, action=action, count=judged, places=()))
        if critical:
            stop = stop or f"as a whole it fails the expectation '{failed}'."
    kept = Counter(fact.part for fact in intake.kept())
    return InputQuality(
        name=name,
        read=len(intake.facts),
        kept={part: kept[part] for part in PARTS if kept[part]},
        drafted=sum(fact.drafted and fact.stands for fact in intake.facts),
        unusable_share=unusable / max(judged, 1),
        problems=tuple(problems),
        stop=stop,
    )


def _problems(fact: Fact) -> list[tuple[str, Action]]:
    if fact.reason:
        return [(fact.reason, "unusable" if fact.unusable else "left out")]
    return [(warning, "kept") for warning in (*fact.doubts, *[_UNPARSED_DATE] * fact.odd_date)]


def _causes(problems: Iterable[DataProblem]) -> str:
    return "; ".join(
        f"{each.reason} ({each.count:,}, first at {each.places[0]})" for each in problems
    )
