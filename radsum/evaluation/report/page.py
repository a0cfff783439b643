"""An evaluation as one self-contained HTML page. It is given numbers only, so it can't leak."""

from pathlib import Path

from ..baselines import BASELINES
from ..results import HEADLINE, LABELS, Evaluation, Scores
from .charts import bar_chart, column_chart


def render_page(evaluation: Evaluation, title: str) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    systems = evaluation.groups[0].systems
    compared = [evaluation.subject, *(name for name in BASELINES if name in systems)]
    charted = [name for name in HEADLINE if name in systems[evaluation.subject]]
    lengths = evaluation.lengths
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html.j2").render(
        title=title,
        evaluation=evaluation,
        labels=LABELS,
        metrics=evaluation.metric_names(),
        headline=HEADLINE,
        compared=compared,
        stages=[name for name in systems if name not in compared],
        overview=bar_chart(
            "On all reports",
            [LABELS[name] for name in charted],
            {each: [_value(systems[each], name) for name in charted] for each in compared},
        ),
        histogram=column_chart(
            "Reports by the impression's length in words",
            lengths.bins,
            {evaluation.subject: lengths.outputs, "references": lengths.references},
        ),
    )


def _value(scores: Scores, name: str) -> float:
    """A baseline that states no condition has none unsupported."""
    return scores[name].value if name in scores else 0.0
