"""What changes once a source is being drafted: only its control group shows how it writes now."""

from collections.abc import Iterable

from ...data.dataset import Dataset
from ...evaluation.metrics.bootstrap import quantile
from ...registry.refs import ModelRef
from .compare import Comparison
from .settings import PromotionSettings
from .trial import Trial

_LEAST_CONTROL = 5
_WITHHOLD = (
    "Have the reporting system withhold each draft that is marked `control`, and send patient_id "
    "with each request"
)


def lack_of_fresh_reports(dataset: Dataset, settings: PromotionSettings) -> str:
    """Why the test reports can't speak for today's, and what to do. Empty if they can."""
    live = {name: each.freshness for name, each in dataset.sources.items() if each.freshness}
    ignored = [
        f"{each.control_drafted} of the newest {each.control} in {name}"
        for name, each in live.items()
        if each.control >= _LEAST_CONTROL and 2 * each.control_drafted > each.control
    ]
    fresh, least = sum(each.test_reports for each in live.values()), settings.min_fresh_reports
    if ignored and least:
        return (
            "the control group is being ignored, so the test reports are not fresh. Of its "
            f"reports, {' and '.join(ignored)} were signed from a draft. {_WITHHOLD}."
        )
    if live and fresh < least:
        return (
            f"only {fresh} test reports of {', '.join(live)} are fresh: recent, and written "
            f"without a draft since drafting began. promotion.min_fresh_reports is {least}. "
            f"{_WITHHOLD}; then wait for more, or raise data.control_share. A test set of your "
            "own needs new reports from you."
        )
    return ""


def outdated_wording(
    trial: Trial, rivals: Iterable[ModelRef], settings: PromotionSettings
) -> dict[str, list[int]]:
    """The older test reports of each source whose house style has changed.

    There the candidate beats a rival on the recent reports beyond chance, and loses on the rest.
    """
    outdated = {}
    for name, rows in trial.own_sources.items():
        recent = [row for row in rows if trial.recent[row]]
        older = [row for row in rows if not trial.recent[row]]
        is_live = trial.dataset.sources[name].freshness
        if not is_live or not older or len(recent) < settings.min_source_reports:
            continue
        for rival in rivals:
            both = [trial.served, trial.scored_by_source({}, rival)]
            now, before = (Comparison(both, each, settings) for each in (recent, older))
            gains = quantile(now.rouge().loss(now.resampled), settings.confidence) < 0
            if gains and before.rouge().loss(before.sums) > 0:
                outdated[name] = older
    return outdated
