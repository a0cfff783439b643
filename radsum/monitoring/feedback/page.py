"""Feedback as one page of plots that loads nothing. It is given only counts and group names."""

from pathlib import Path

from .summary import Feedback

MEASURES = {
    "accepted": "Accepted unchanged",
    "edit_distance": "Edit distance",
    "added": "Had a finding added",
    "removed": "Had a finding removed",
}


def feedback_page(feedback: Feedback) -> str:
    from jinja2 import StrictUndefined, Template

    text = Path(__file__).with_name("page.html.j2").read_text("utf-8")
    template = Template(text, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return template.render(feedback=feedback, measures=MEASURES)
