"""What a sentence says, as sets that can be compared."""

import re
from collections.abc import Container

from ..clinical.mentions import Mention, find_mentions
from ..clinical.terms import terms

Values = set[tuple[str, str]]  # Each term's kind and canonical value.

CONTENT = frozenset(
    {"anatomy", "side", "zone", "level", "size", "number", "grade", "change", "quality", "unknown"}
)
CALM = frozenset({"denial", "normal", "resolved"})
MODAL = CALM | {"hedge", "history", "hypothetical"}
_PAST = re.compile(r"\b(?:was|were|had|previously(?! \w+ed\b| seen)|formerly|on an? prev)\b", re.I)
_REPORTING = re.compile(r"\b(?:was|were) (?:seen|noted|observed|detected|found|identified)\b", re.I)
_COMPARES = re.compile(r"\b(?:prior|previous|earlier|before|compared|versus|vs|from)\b", re.I)
_ANY_FINDING = ("finding", "change", "process")


def asserted(text: str) -> list[Mention]:
    return [mention for mention in find_mentions(text) if mention.asserted]


def kinds_of(text: str) -> set[str]:
    return {term.kind for term in terms(text)}


def values_of(text: str, kinds: Container[str]) -> Values:
    return {(term.kind, term.value) for term in terms(text) if term.kind in kinds}


def anatomy_of(text: str) -> Values:
    """With the organs that its findings imply, as "cardiomegaly" does the heart."""
    implied = {("anatomy", organ) for each in asserted(text) for organ in each.anatomy}
    return values_of(text, {"anatomy"}) | implied


def denies_something_normal(text: str) -> bool:
    """A denial of no known finding, such as "does not move", may itself be the finding."""
    found = terms(text)
    return (
        any(term.kind == "denial" for term in found)
        and not any(each.status == "absent" for each in find_mentions(text))
        and not any(text[t.start : t.end].lower().startswith(_ANY_FINDING) for t in found)
    )


def tells_of_the_past(text: str) -> bool:
    """Whether it gives an earlier state, which a shorter line could pass off as today's."""
    has_two = any(len({t.value for t in terms(text) if t.kind == k}) > 1 for k in ("size", "grade"))
    return bool(_PAST.search(_REPORTING.sub("", text)) or (has_two and _COMPARES.search(text)))
