"""A row's findings, impression, background and addendum, from whichever cells hold them."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ...cleaning import clean_text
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
    found["background"] = " ".join(_labelled(cells, name) for name in BACKGROUND if cells.get(name))
    if aside:
        unplaced.append(split_sections(aside, "aside", style).unplaced)

    def section(place: Place) -> str:
        text = found.get(place) or next(filter(None, (cut.text(place) for cut in cuts)), "")
        return text and clean_text(mask_identifiers(text))

    rest = "\n\n".join(filter(None, (*(cut.unplaced for cut in cuts), *unplaced)))
    return Texts(
        section("findings"),
        section("impression"),
        section("background"),
        section("addendum"),
        rest and clean_text(mask_identifiers(rest)),
        cuts,
    )


def _labelled(cells: Mapping[Column, str], name: Column) -> str:
    text = " ".join(clean_text(mask_names(cells[name])).split())
    is_labelled = name == "background" or text.lower().startswith(f"{name}:")
    return text if is_labelled else f"{name.capitalize()}: {text}"
