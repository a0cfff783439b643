"""Collects a row's findings, impression, background and addendum from its cells."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ...cleaning import clean_text, unescape_breaks
from ..sections.parser import HouseStyle, Sections, is_plain, split_sections
from ..sections.people import mask_names
from ..sections.statements import Section
from ..settings import Column
from .identifiers import mask_identifiers

BACKGROUND: tuple[Column, ...] = ("background", "indication", "history", "comparison")
_SECTION_COLUMNS: tuple[Literal["findings", "impression", "addendum"], ...] = (
    "findings",
    "impression",
    "addendum",
)
_SECTIONS: tuple[Section, ...] = ("findings", "impression", "background", "addendum")
TEXT_CELLS: tuple[Column, ...] = ("text", *_SECTION_COLUMNS, *BACKGROUND)


class Texts(NamedTuple):
    findings: str
    impression: str
    background: str
    addendum: str
    unplaced: str
    cuts: list[Sections]  # The parser's result for each cell that needed parsing.


def report_texts(cells: Mapping[Column, str], aside: str, style: HouseStyle) -> Texts:
    """Prefers a section's own column, and falls back on that heading in any other cell."""
    found: dict[Section, str] = {}
    cuts: list[Sections] = []
    unplaced: list[str] = []
    for name in _SECTION_COLUMNS:
        if not (cell := cells.get(name)):
            continue
        if is_plain(cell, name, style):
            found[name] = cell
            continue
        parsed = split_sections(cell, name, style)
        if name == "impression" and not (found.get("findings") or cells.get("text")):
            whole = split_sections(cell, "report", style, has_impression=True)
            parsed = whole if whole.text("findings") and whole.text("impression") else parsed
        if name == "findings":  # Drafting reads everything in the findings column.
            unplaced.append(parsed.text("impression"))
        found[name] = parsed.text(name)
        cuts.append(parsed)
    if (text := cells.get("text")) and not (found.get("findings") and "impression" in cells):
        cuts.insert(0, split_sections(text, "report", style, has_impression="impression" in found))
    found["background"] = " ".join([_labelled(cells, n) for n in BACKGROUND if cells.get(n)])
    if aside:
        unplaced.append(split_sections(aside, "aside", style).unplaced)
    for parsed in cuts:
        found |= {section: parsed.text(section) for section in _SECTIONS if not found.get(section)}
    rest = "\n\n".join([parsed.unplaced for parsed in cuts] + unplaced).strip()
    findings, impression, background, addendum, rest = [
        text and clean_text(mask_identifiers(text))
        for text in (*[found.get(section, "") for section in _SECTIONS], rest)
    ]
    return Texts(findings, impression, background, addendum, rest, cuts)


def _labelled(cells: Mapping[Column, str], name: Column) -> str:
    text = " ".join(unescape_breaks(mask_names(cells[name])).split())
    is_labelled = name == "background" or text.lower().startswith(f"{name}:")
    return text if is_labelled else f"{name.capitalize()}: {text}"
