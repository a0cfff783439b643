"""Learn a source's own headings from where they recur in its first reports."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from .headings import heading_key
from .parser import HouseStyle, closing_part, split_sections

_LEAST_REPORTS = 3


def learn_style(texts: Iterable[str], style: HouseStyle) -> HouseStyle:
    """A heading concludes if it closes reports that have no impression, and seldom does else."""
    closes: Counter[str] = Counter()
    within: Counter[str] = Counter()
    for text in texts:
        statements = split_sections(text, style=style, has_impression=True).statements
        last = closing_part(statements)[:1]
        for each in statements:
            if each.heading and each.place == "findings":
                (closes if each in last else within)[heading_key(each.heading.label)] += 1
    concludes = {
        key: closes[key] > 4 * within[key]
        for key, count in (closes + within).items()
        if count >= _LEAST_REPORTS
    }
    return replace(style, concludes=concludes)
