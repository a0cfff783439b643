"""A row's findings, impression, background and addendum, from whichever cells hold them."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ...cleaning import clean_text, unescape_breaks
from ..sections.parser import HouseStyle, Sections, is_plain, split_sections
from ..sections.people import mask_names
from ..sections.statements import Place
from ..settings import Column
from .identifiers import mask_identifiers

BACKGROUND: tuple[Column, ...] = ("background", "indication", "history", "comparison")
_OWN_CELLS: tuple[Literal["findings", "impression", "addendum"], ...] = (
    "findings",
    "impression",
    "addendum",
)
_PLACES: tuple[Place, ...] = ("findings", "impression", "background", "addendum")
TEXT_CELLS: tuple[Column, ...] = ("text", *_OWN_CELLS, *BACKGROUND)


class Texts(NamedTuple):
    findings: str
    impression: str
    background: str
    addendum: str
    unplaced: str
    cuts: list[Sections]  # What the parser made of each cell that needed it.


def report_texts(cells: Mapping[Column, str], aside: str, style: HouseStyle) -> Texts:
    """A section's own cell comes first, then what any other cell has under that heading."""
    found: dict[Place, str] = {}
    cuts: list[Sections] = []
    unplaced: list[str] = []
    for name in _OWN_CELLS:
        if not (cell := cells.get(name)):
            continue
        if is_plain(cell, name, style):
            found[name] = cell
            continue
        cut = split_sections(cell, name, style)
        if name == "impression" and not (found.get("findings") or cells.get("text")):
            whole = split_sections(cell, "report", style, has_impression=True)
            cut = whole if whole.text("findings") and whole.text("impression") else cut
        if name == "findings":  # It was given as findings, so drafting reads all of it.
            unplaced.append(cut.text("impression"))
        found[name] = cut.text(name)
        cuts.append(cut)
    if (text := cells.get("text")) and not (found.get("findings") and "impression" in cells):
        cuts.insert(0, split_sections(text, "report", style, has_impression="impression" in found))
    found["background"] = " ".join([_labelled(cells, n) for n in BACKGROUND if cells.get(n)])
    if aside:
        unplaced.append(split_sections(aside, "aside", style).unplaced)
    for cut in cuts:
        found |= {place: cut.text(place) for place in _PLACES if not found.get(place)}
    rest = "\n\n".join([cut.unplaced for cut in cuts] + unplaced).strip()
    findings, impression, background, addendum, rest = [
        text and clean_text(mask_identifiers(text))
        for text in (*[found.get(place, "") for place in _PLACES], rest)
    ]
    return Texts(findings, impression, background, addendum, rest, cuts)


def _labelled(cells: Mapping[Column, str], name: Column) -> str:
    text = " ".join(unescape_breaks(mask_names(cells[name])).split())
    is_labelled = name == "background" or text.lower().startswith(f"{name}:")
    return text if is_labelled else f"{name.capitalize()}: {text}"
