"""Finds control reports whose drafts were shown to the radiologist, though no export says so.

A signed impression matches its draft far more often if the draft was shown. Both rates are known
for each version: its acceptance rate if shown, and its exact-match rate on its test reports if not.
A CUSUM of the log likelihood ratio finds the periods in which control reports match as if shown.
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

_NEWEST_TESTS = 20  # After a change of house style, only the newest test reports match.
_ALARM_ODDS = 10  # Scaled by the number of reports, so that false alarms stay rare.


class CheckedRecord(DraftIndex):
    """The record of drafts, with a check that the control group's drafts were withheld."""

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
    def log_likelihood_ratio(version: int, same: bool) -> float:
        """To be conservative, each rate is moved one standard error towards the other."""
        count = shown[version, True] + shown[version, False]
        rate_if_shown = wilson(shown[version, True], count, z=1).low if count else 0
        rate_if_withheld = _chance_of_a_match(store, version, source)
        if rate_if_shown <= rate_if_withheld:
            return 0
        return log(
            rate_if_shown / rate_if_withheld
            if same
            else (1 - rate_if_shown) / (1 - rate_if_withheld)
        )

    steps = [log_likelihood_ratio(*outcome) for _, outcome, _ in control]
    return [control[position][2] for period in alarms(steps) for position in period]


def alarms(steps: Sequence[float]) -> Iterator[range]:
    """Yields the periods in which the CUSUM of the log likelihood ratios passes its threshold."""
    start = end = 0
    total = peak = 0.0
    threshold = log(_ALARM_ODDS * max(len(steps), 1))
    for position, step in enumerate(steps, 1):
        total += step
        if total > peak:
            peak, end = total, position
        if total <= 0 or total < peak - threshold:
            if peak > threshold:
                yield range(start, end)
            start, total, peak = position, 0, 0
    if peak > threshold:  # The last period is still going on.
        yield range(start, len(steps))


def _chance_of_a_match(store: Store, version: int, source: str) -> float:
    """The version's exact-match rate on its test reports. If unknown, 1, which gives no alarm."""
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
    return max(wilson(sum(each), len(each), z=1).high for each in (same, same[-_NEWEST_TESTS:]))


def _is_same(draft: str, signed: str) -> bool:
    return signed_words(draft) == signed_words(signed)
