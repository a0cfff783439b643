"""Which split a report belongs to. It depends on that report alone, so new data moves none."""

from collections.abc import Iterator, Mapping, Sequence

from ..report import Report
from .holdout import split_of
from .intake import Fact, Intake, Part
from .settings import DataSettings

DRAFTED = "drafted by a model, so kept out of the gate"
SURPLUS = "an unedited draft, of which training has enough"
TOO_OLD = "older than the training window"
_LEAST_TRAINING = 100  # A new site that accepts nearly every draft still needs a summarizer.
_RANK: dict[Part, int] = {"train": 0, "validation": 1, "test": 2}
_ELSEWHERE = ("", "patient or report is in a validation set", "patient or report is in a test set")


def hashed_part(report: Report, settings: DataSettings, *, with_test: bool) -> Part:
    test = settings.test_share if with_test else 0
    return split_of(report, {"validation": settings.validation_share, "test": test})


def keep_apart(sources: Mapping[str, Sequence[Intake]]) -> None:
    """Set aside whatever shares a patient or a report with a more guarded split, in any source.

    A test report that is itself set aside still bars its patient: it may be mended next week.
    """
    guarded: dict[int, int] = {}
    for source, fact in _facts(sources):
        if rank := _RANK[fact.part]:
            for key in _keys(source, fact):
                guarded[key] = max(rank, guarded.get(key, 0))
    for source, fact in _facts(sources):
        if not fact.reason:
            rank = max(guarded.get(key, 0) for key in _keys(source, fact))
            if rank > _RANK[fact.part]:
                fact.set_aside(_ELSEWHERE[rank])
            elif fact.drafted and fact.part != "train":
                fact.set_aside(DRAFTED)


def apply_window(intake: Intake, days: int) -> None:
    """Counted back from the newest report, so that the same data gives the same splits."""
    newest = max((fact.day for fact in intake.kept()), default=0)
    for fact in intake.kept():
        if fact.part == "train" and 0 < fact.day <= newest - days:
            fact.set_aside(TOO_OLD)


def limit_unedited(intake: Intake, ratio: float) -> None:
    """They are the model's own words, and would drown out the radiologists'. The newest stay."""
    train = [fact for fact in intake.kept() if fact.part == "train"]
    unedited = [fact for fact in train if fact.drafted and not fact.corrected]
    own = len(train) - len(unedited)
    surplus = len(unedited) - max(int(ratio * own), _LEAST_TRAINING - own)
    for fact in sorted(unedited, key=lambda fact: fact.day)[: max(surplus, 0)]:
        fact.set_aside(SURPLUS)


def _facts(sources: Mapping[str, Sequence[Intake]]) -> Iterator[tuple[str, Fact]]:
    for source, intakes in sources.items():
        for intake in intakes:
            # An earlier revision may name another patient, and so another split.
            yield from ((source, fact) for fact in intake.facts if fact.identity and fact.stands)


def _keys(source: str, fact: Fact) -> list[int]:
    # Two sources may number their reports alike, so an id alone counts only within its source.
    keys = [fact.identity]
    if fact.key:
        keys.append(hash((source, fact.key)))
    if fact.patient:
        keys.append(hash(("patient", "", fact.patient)))
    return keys
