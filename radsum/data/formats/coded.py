"""A report that comes in parts, each named by a code: HL7's OBX, and FHIR's, CDA's and DICOM's."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from ..cells.markup import plain_text
from ..sections.boilerplate import is_detail_label
from ..sections.headings import heading_key, opening_role, role_of
from ..sections.wording import anatomy, names_modality
from ..settings import Column

Kind = Literal["body", "findings", "impression", "addendum", "background", "other", "unknown"]

# HL7 v2's observation suffixes, then LOINC's codes and DICOM's.
_CODES: dict[tuple[Kind, str], str] = {
    ("body", ""): "GDT 18748-4 11528-7 68604-8",
    ("findings", ""): "59776-5 18782-3 121070 121071",
    ("impression", ""): "IMP 19005-8 55110-1 55112-7 121072 121073 121076 121077 121111",
    ("addendum", ""): "ADT 55107-7 121078",
    ("background", "Indication"): "18785-6 59768-2 121109",
    ("background", "History"): "11329-0 55752-0 55108-5 121060",
    ("background", "Comparison"): "18834-2 55114-3 121066",
    ("background", "Technique"): "55111-9 121064 121065",
    ("other", ""): "REC TCM 18783-1 121074 121075 113014 110180 11487-6 74466-4 121181 55115-0"
    " 73568-8 73569-6 55113-5 121180 113923",
}
_KIND_OF = {code: kind for kind, codes in _CODES.items() for code in codes.split()}
_NO_REPORT_TEXT = re.compile(
    r"\b(?:uid|url|link|code|flag|tech\w{0,9} (?:note|comment)s?|dose|recommendations?|status"
    r"|consultation request|key images?|catalog|signature|priority)\b"
)
_ONLY_AN_ADDRESS = re.compile(r"\d+(?:\.\d+){3,}|https?://\S+")


class CodedSection(NamedTuple):
    names: Sequence[str]  # Its codes, and what they are called.
    text: str


class Coded(NamedTuple):
    cells: dict[Column, object]
    aside: str  # What the other parts say.


def part_kind(names: Iterable[str]) -> tuple[Kind, str]:
    """What a part is, and the label under which it is shown, if any."""
    names = [name for name in names if name]
    for name in names:
        if name.upper() in _KIND_OF:
            return _KIND_OF[name.upper()]
    for name, key in zip(names, map(heading_key, names), strict=True):
        role, is_sure = role_of(key)
        if role == "impression" or key in ("addendum", "addenda"):
            return ("impression" if role == "impression" else "addendum"), ""
        if is_detail_label(key) or _NO_REPORT_TEXT.search(key):
            return "other", ""
        if "comment" in key:
            continue
        if role == "findings" and is_sure:
            return "findings", ""
        if role in ("findings", "report") or names_modality(name) or "report" in key.split():
            return "body", ""
        if role in ("history", "technique"):
            return "background", name.strip(": ").capitalize()
    organ = next((name for name in names if anatomy(heading_key(name)) and len(name) > 2), "")
    return ("findings", organ.strip(": ")) if organ else ("unknown", "")


def coded_cells(parts: Iterable[CodedSection]) -> Coded:
    read = [(*part_kind(part.names), plain_text(part.text.strip())) for part in parts]
    read = [each for each in read if each[2] and not _ONLY_AN_ADDRESS.fullmatch(each[2])]
    has_body = any(kind == "body" or (kind, label) == ("findings", "") for kind, label, _ in read)
    texts: dict[Kind, list[str]] = {}
    for kind, label, text in read:
        has_headings = any(map(opening_role, text.splitlines()[:200]))
        if kind == "unknown" and (has_headings or not has_body):
            kind = "body"
        if kind == "background" and re.search(r"(?im)^\W*(?:findings|impression)\b", text):
            kind = "body"  # A whole report, under the procedure's name.
        elif label and not (kind == "background" and has_headings):
            text = f"{label}: {text}"
        if kind == "findings":
            is_first = not has_headings and not texts.get("body")
            kind, text = "body", f"FINDINGS:\n{text}" if is_first else text
        texts.setdefault(kind, []).append(text)
    columns: dict[Kind, Column] = {
        "body": "text",
        "impression": "impression",
        "addendum": "addendum",
        "background": "background",
    }
    cells: dict[Column, object] = {
        column: "\n".join(texts[kind]) for kind, column in columns.items() if kind in texts
    }
    return Coded(cells, "\n\n".join(texts.get("unknown", ())))
