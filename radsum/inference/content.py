"""What a sentence says, as sets that can be compared."""

from collections.abc import Container

from .clinical.mentions import Mention, find_mentions
from .clinical.terms import terms

Values = set[tuple[str, str]]  # Each term's kind and canonical value.

CONTENT = frozenset(
    {"anatomy", "side", "zone", "level", "size", "number", "grade", "change", "quality", "unknown"}
)
CALM = frozenset({"denial", "normal", "resolved"})
MODAL = CALM | {"hedge", "history", "hypothetical"}


def asserted(text: str) -> list[Mention]:
    return [mention for mention in find_mentions(text) if mention.asserted]


def kinds_of(text: str) -> set[str]:
    return {term.kind for term in terms(text)}


def values_of(text: str, kinds: Container[str]) -> Values:
    return {(term.kind, term.value) for term in terms(text) if term.kind in kinds}


def anatomy_of(text: str) -> Values:
    """With the organs that its findings imply, as "cardiomegaly" does the heart."""
    implied = {("anatomy", place) for each in asserted(text) for place in each.anatomy}
    return values_of(text, {"anatomy"}) | implied
