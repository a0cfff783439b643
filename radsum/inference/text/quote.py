"""A whole sentence of the findings, as it stands in an impression."""

import re

from ...cleaning import BLANK
from ..backends.inputs import tidy
from ..clinical.terms import terms
from ..split import Sentence

_LEAD_IN = re.compile(
    r"^(?:There (?:is|are)|Presence of|Note is made of)(?: also)?(?: an?)? ", re.I
)
_SEEN = re.compile(
    r" (?:is|are) (?:also )?(?:seen|noted|observed|identified|present|demonstrated)"
    r"(?=\.?$| (?:in|on|at|within|along) )",
    re.I,
)
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|no|not|neither|which|that)\b", re.I)
_LEVEL = re.compile(r"\b[ctls]\d{1,2}\b")  # Lowered with the rest of a sentence in capitals.
_BLANKS = re.compile(rf"{BLANK}(?:[ /-]?{BLANK})*")


def quote(sentence: Sentence) -> str:
    text = _LEVEL.sub(lambda level: level[0].upper(), tidy(_without_blanks(sentence.text)))
    return as_sentence(
        f"{sentence.heading}: {concise(text)}" if sentence.heading else concise(text)
    )


def concise(text: str) -> str:
    """Only words that say nothing go, and only where that can't change the grammar."""
    for pattern in (_LEAD_IN, _SEEN):
        if not _VERB.search(shorter := pattern.sub("", text, count=1)):
            text = shorter
    return text


def as_sentence(text: str) -> str:
    text = text.strip(" ,;:")
    first = text.partition(" ")[0]
    text = text[:1].upper() + text[1:] if first.islower() else text
    return text if text.endswith((".", "?", "!")) else f"{text}."


def _without_blanks(text: str) -> str:
    """De-identification takes "likely" for a name. Read without it, a guess would be a fact."""
    for term in reversed(terms(text)):
        if term.kind == "hedge" and BLANK in text[term.start : term.end]:
            text = f"{text[: term.start]}possibly{text[term.end :]}"
    return _BLANKS.sub("[…]", text)
