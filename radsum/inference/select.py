"""Chooses the sentences that the impression must state, and those to leave for review."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ..report import Report
from .clinical.labeler import observation_of
from .habits import Habits
from .passages import LIKELY, Passage, corrections
from .text.content import CALM, denies_something_normal, kinds_of

Reason = Literal["left out", "doubtful", "not assessed", "unreadable", "corrected"]

# Chosen by cross-validation on training reports.
_DOUBTFUL = 0.1
_MAYBE_SIGNIFICANT = 0.3
_CHANCE_IF_SIGNIFICANT = 0.2
_CHANCE_IF_MINOR = 0.6
_ROUTINE = 0.4

NO_FINDING = "no readable finding"
NOT_ALL_READ = "a sentence is cut off or not in English, and the others name no finding"


@dataclass(frozen=True, repr=False)
class Selection:
    passages: Sequence[Passage]
    chosen: Sequence[Passage]  # Most important first.
    concerns: dict[Passage, Reason]  # Each goes into `review` unless the impression states it.
    acute: Sequence[Passage]  # "No acute finding" can't be said beside these.
    is_minor: bool  # The source may well call such a study normal.
    refusal: str

    @cached_property
    def standing(self) -> list[Passage]:
        """The sentences that tell of something abnormal, and that no addendum has corrected."""
        return [each for each, reason in self.concerns.items() if reason == "left out"]

    @property
    def is_whole(self) -> bool:
        """Everything was read and could be assessed."""
        return not {"not assessed", "unreadable"} & set(self.concerns.values())


def candidates_of(passages: Sequence[Passage]) -> list[Passage]:
    """What the reader finds abnormal, and what the rules won't let it call normal."""
    return [
        each
        for each in passages
        if (
            each.reading.unreadable < LIKELY
            and (each.reading.abnormal >= LIKELY or each.reading.significant >= _MAYBE_SIGNIFICANT)
        )
        or each.names_serious
    ]


def select(report: Report, passages: Sequence[Passage], habits: Habits) -> Selection:
    corrected = corrections(passages)
    replaced = {each for earlier in corrected.values() for each in earlier}
    candidates = candidates_of([each for each in passages if each not in replaced])
    is_usual = habits.know_study(report)
    usual = {each for each in candidates if is_usual or habits.know(each.text)}
    chances = dict(zip(candidates, habits.chances(report, candidates, usual), strict=True))
    concerns: dict[Passage, Reason] = {}
    for each in passages:
        if reason := "corrected" if each in replaced else _concern(each, each in chances):
            concerns[each] = reason

    acute = [each for each in candidates if _may_be_acute(each, each in usual)]
    # Whatever may be acute is stated, unless the source writes such sentences and passes over them.
    chosen = [
        p for p in candidates if _is_required(p, chances[p]) or (p in acute and p not in usual)
    ]
    if not chosen:
        chosen = _in_place_of_normal(passages, concerns, acute, is_usual)
    chosen.sort(
        key=lambda each: (
            each.reading.urgent < LIKELY,
            -each.reading.urgent - chances.get(each, 0),
        )
    )
    chosen += [each for each in corrected if each not in chosen]

    refusal = _refusal(passages, concerns, bool(chosen))
    is_minor = all(not each.is_significant or chances.get(each, 0) < LIKELY for each in chosen)
    return Selection(passages, chosen, concerns, acute, is_minor, refusal)


def _refusal(passages: Sequence[Passage], concerns: dict[Passage, Reason], states: bool) -> str:
    reasons = set(concerns.values())
    if not _calls_something_normal(passages) and not reasons & {"left out", "corrected"}:
        return NO_FINDING
    return NOT_ALL_READ if "unreadable" in reasons and not states else ""


def _concern(passage: Passage, is_candidate: bool) -> Reason | None:
    reading = passage.reading
    if is_candidate:
        return "left out"
    if reading.unreadable >= LIKELY:
        return "unreadable"
    if reading.limited >= LIKELY:
        return "not assessed"
    is_doubtful = reading.abnormal >= _DOUBTFUL or passage.findings
    # The reader is weakest on bare measurements, and on a normal thing that is missing.
    kinds = kinds_of(passage.text)
    is_bare = bool(kinds & {"size", "number"}) and not kinds & CALM and reading.normal >= LIKELY
    return "doubtful" if is_doubtful or is_bare or denies_something_normal(passage.text) else None


def _is_required(passage: Passage, chance: float) -> bool:
    if passage.reading.urgent >= LIKELY:
        return True
    matters = passage.is_significant or any(map(observation_of, passage.findings))
    return chance >= (_CHANCE_IF_SIGNIFICANT if matters else _CHANCE_IF_MINOR)


def _may_be_acute(passage: Passage, is_usual: bool) -> bool:
    is_routine = passage.reading.urgent < _ROUTINE and is_usual
    return not passage.is_quiet and (passage.names_serious or not is_routine)


def _in_place_of_normal(
    passages: Sequence[Passage],
    concerns: dict[Passage, Reason],
    acute: Sequence[Passage],
    is_usual: bool,
) -> list[Passage]:
    """With nothing to report, whatever keeps the study from being called normal.

    In a kind of study that the source never sees, a minor finding may be the answer.
    """
    minor = [each for each, reason in concerns.items() if reason == "left out"]
    objections = [each for each in minor if each in acute or not (is_usual or each.is_incidental)]
    objections += [each for each, reason in concerns.items() if reason == "not assessed"]
    is_earned = _calls_something_normal(passages) and "unreadable" not in concerns.values()
    return objections if objections or is_earned else minor


def _calls_something_normal(passages: Sequence[Passage]) -> bool:
    return any(each.reading.normal >= LIKELY for each in passages)
