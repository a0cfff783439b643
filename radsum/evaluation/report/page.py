"""An evaluation as one self-contained HTML page. It is given numbers only, so it can't leak."""

from collections.abc import Mapping

from ..baselines import BASELINES
from ..results import HEADLINE, LOWER_IS_BETTER, Evaluation, GroupScores, labels_for
from . import terms
from .charts import bar_chart, column_chart
from .templates import templates_beside

# A group with fewer reports, or with few findings in them, is often the weakest by chance.
_LEAST_REPORTS, _WIDEST_INTERVAL = 10, 0.5


def render_page(evaluation: Evaluation, title: str, links: Mapping[str, str] | None = None) -> str:
    """`links` are addresses by name, for a page that is served beside others."""
    systems, subject = evaluation.groups[0].systems, evaluation.subject
    compared = [subject, *(name for name in BASELINES if name in systems)]
    stages = [name for name in systems if name not in compared]
    labels, metrics = labels_for(evaluation.signatures), evaluation.metric_names()
    # With no finding of any kind counted, as up to 0.3.0, the chest conditions stand in.
    wanted = (name if name in metrics else f"{name}_conditions" for name in HEADLINE)
    headline = [name for name in wanted if name in metrics]
    charted = [name for name in headline if name != "length_ratio"]
    lengths = evaluation.lengths
    template = templates_beside(__file__).get_template("page.html.j2")
    return template.render(
        title=title,
        links=links or {},
        evaluation=evaluation,
        labels=labels,
        terms=terms,
        lower_is_better=LOWER_IS_BETTER,
        metrics=metrics,
        headline=headline,
        compared=compared,
        stages=stages,
        served_stage=next((s for s in reversed(stages) if systems[s] == systems[subject]), None),
        weakest={name: _weakest_group(evaluation, name) for name in ("rougeL", "omitted")},
        overview=bar_chart(
            "On all reports",
            [labels[name] + " (lower is better)" * (name in LOWER_IS_BETTER) for name in charted],
            {
                each: [score.value if (score := systems[each].get(n)) else None for n in charted]
                for each in compared
            },
        ),
        histogram=column_chart(
            "Reports by the impression's length in words",
            lengths.bins,
            {subject: lengths.outputs, "references": lengths.references},
        ),
    )


def _weakest_group(evaluation: Evaluation, metric: str) -> GroupScores | None:
    """None if no group with enough to count does worse than all the reports do."""
    sign = -1 if metric in LOWER_IS_BETTER else 1
    measured = [
        (sign * score.value, group)
        for group in evaluation.groups
        if group.reports >= _LEAST_REPORTS
        and (score := group.systems[evaluation.subject].get(metric))
        and score.high - score.low <= _WIDEST_INTERVAL
    ]
    _, weakest = min(measured, key=lambda each: each[0], default=(0, None))
    return None if weakest is evaluation.groups[0] else weakest
