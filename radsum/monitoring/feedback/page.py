"""Renders feedback as a self-contained HTML page, from only counts and group names."""

from ...evaluation.report.templates import templates_beside
from .summary import Feedback

MEASURES = {
    "accepted": "Accepted unchanged",
    "edit_distance": "Edit distance",
    "added": "Had a finding added",
    "removed": "Had a finding removed",
}


def feedback_page(feedback: Feedback) -> str:
    template = templates_beside(__file__).get_template("page.html.j2")
    return template.render(feedback=feedback, measures=MEASURES)
