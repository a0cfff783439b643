"""Learns a source's own impression headings from their positions in its first reports."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from .headings import heading_key
from .parser import HouseStyle, closing_part, split_sections

_MIN_REPORTS = 3


def learn_style(texts: Iterable[str], style: HouseStyle) -> HouseStyle:
    """A heading starts the impression if it is nearly always the last in reports without one."""
    as_last: Counter[str] = Counter()
    as_other: Counter[str] = Counter()
    for text in texts:
        statements = split_sections(text, style=style, has_impression=True).statements
        last = closing_part(statements)[:1]
        for each in statements:
            if each.heading and each.section == "findings":
                (as_last if each in last else as_other)[heading_key(each.heading.label)] += 1
    concludes = {
        key: as_last[key] > 4 * as_other[key]
        for key, count in (as_last + as_other).items()
        if count >= _MIN_REPORTS
    }
    return replace(style, concludes=concludes)
