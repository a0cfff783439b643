"""Whether a source that is being drafted still yields test reports that no draft has touched."""

from collections.abc import Sequence

from .dataset import Freshness
from .intake import Intake

_NEWEST_CONTROL = 20


def freshness(intakes: Sequence[Intake], since: int) -> Freshness | None:
    """`since` is the last day that is not recent. Without dates, the input's order is time."""
    own = [fact for fact in intakes[0].facts if fact.identity and fact.stands]
    first = next((index for index, fact in enumerate(own) if fact.drafted), None)
    if first is None:
        return None
    if days := [fact.day for fact in own if fact.drafted and fact.day]:
        start = max(min(days), since + 1)
        later = [fact for intake in intakes for fact in intake.facts if fact.day >= start]
        later.sort(key=lambda fact: fact.day)
    else:
        later = own[first:]
    control = [fact for fact in later if fact.control and fact.stands][-_NEWEST_CONTROL:]
    return Freshness(
        test_reports=sum(fact.part == "test" and not fact.reason for fact in later),
        control=len(control),
        control_drafted=sum(fact.drafted for fact in control),
    )
