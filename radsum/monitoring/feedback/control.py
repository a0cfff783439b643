"""Finds control reports whose drafts were shown after all, though no export says so.

A radiologist who sees a draft signs it word for word far more often than one who doesn't happens
to write it. The two rates are known for each version: its acceptance, and its exact matches on its
own test reports. A CUSUM of their likelihood ratio finds the periods that follow the first.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from math import log

from ...cleaning import day_number
from ...data.dataset import decode_report, load_split
from ...data.drafted import signed_words
from ...data.intake import Fact, Intake
from ...errors import InputError
from ...promotion.gate.data import impressions_on_tests, only
from ...registry.models import dataset_of, resolve
from ...registry.store import Store
from ...storage.workspace import MissingError
from .edits import wilson
from .join import DraftIndex

_NEWEST = 20  # A version that learned a new house style matches only its newest test reports.
_ODDS = 10  # For each report, so that a false alarm stays rare however many there are.


class CheckedRecord(DraftIndex):
    """The record as a run reads it: it doesn't take the control group on trust."""

    def shown_anyway(self, source: str, intake: Intake) -> list[Fact]:
        return _shown_anyway(self.store, self, source, intake) if self.by_id else []


def _shown_anyway(store: Store, index: DraftIndex, source: str, intake: Intake) -> list[Fact]:
    shown, control = Counter[tuple[int, bool]](), []
    for fact, line in intake.lines():
        if fact.has_both_sections and fact.stands:
            report = decode_report(line)
            drafts = index.drafts_of(report)
            if (draft := drafts.shown or drafts.withheld) and draft.text:
                outcome = draft.version, _is_same(draft.text, report.impression)
                if drafts.shown:
                    shown[outcome] += 1
                else:
                    control.append((draft.at, outcome, fact))
    control.sort(key=lambda each: each[0])

    @cache
    def evidence(version: int, same: bool) -> float:
        """Each rate is moved a standard error towards the other."""
        count = shown[version, True] + shown[version, False]
        seen = wilson(shown[version, True], count, z=1).low if count else 0
        unseen = _chance_of_a_match(store, version, source)
        if seen <= unseen:
            return 0
        return log(seen / unseen if same else (1 - seen) / (1 - unseen))

    steps = [evidence(*outcome) for _, outcome, _ in control]
    return [control[place][2] for period in alarms(steps) for place in period]


def alarms(steps: Sequence[float]) -> Iterator[range]:
    """The periods in which the log likelihood ratios add up to more than chance would."""
    start = end = 0
    total = peak = 0.0
    enough = log(_ODDS * max(len(steps), 1))
    for place, step in enumerate(steps, 1):
        total += step
        if total > peak:
            peak, end = total, place
        if total <= 0 or total < peak - enough:
            if peak > enough:
                yield range(start, end)
            start, total, peak = place, 0, 0
    if peak > enough:  # Nothing shows that it has ended.
        yield range(start, len(steps))


def _chance_of_a_match(store: Store, version: int, source: str) -> float:
    """1 where it is not known, which is no evidence either way."""
    try:
        ref = resolve(store, version)
        dataset = dataset_of(store, ref)
        if source not in dataset.sources:
            return 1
        reports = list(load_split(store.workspace, dataset.sources[source].test))
        drafts = impressions_on_tests(store, ref, only(dataset, source))
    except (MissingError, InputError):
        return 1
    pairs = sorted(zip(reports, drafts, strict=True), key=lambda pair: day_number(pair[0].date))
    same = [_is_same(draft, report.impression) for report, draft in pairs]
    return max(wilson(sum(each), len(each), z=1).high for each in (same, same[-_NEWEST:]))


def _is_same(draft: str, signed: str) -> bool:
    return signed_words(draft) == signed_words(signed)
