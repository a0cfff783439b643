"""Finds whatever in a report could identify a person.

Names can't be listed, so the safe words are: vocabulary.tsv has those that describe images. It is
model-labelled, leaves out eponyms, and marks the words that are also names.
"""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

_TITLE = re.compile(
    r"\b(?:Mr|Ms|Mx|Miss|(?i:mrs|mister|madam|patient name|name(?= ?:))|(?i:m[rs])(?=\. ?\w))\b"
)
_STAFF = re.compile(
    r"\b(?:drs?|doctor|prof|professor|nurse|sister|radiologist|radiographer|sonographer"
    r"|technologist|technician|resident|registrar|attending|consultant|physician|surgeon"
    r"|m\.?d|d\.o|r\.?n|frcr|mbbs|signed|dictated|transcribed|discussed|communicated|notified"
    r"|informed|called|paged|phoned|telephoned|relayed"
    r"|(?:reported|read|reviewed|verified|approved|referred|requested|ordered|sent) by)\b",
    re.I,
)
# A stop after an initial or a title ends no sentence.
_SENTENCE_END = re.compile(r"((?<!\b\w)(?<!\b[dm][rsx])(?<!\b[dm]rs)(?<!\bprof)[.!?]\s+|\n)", re.I)
_TOKEN = re.compile(r"\d+(?:[ /:.,-]\d+)*[^\W_]*|[^\W_]+")
# A size, a range or a level. A longer number could be a date, a telephone's or a record's.
_SMALL = r"\d{1,2}(?:[.,]\d{1,2})?"
_MEASURE = re.compile(rf"[a-z]?{_SMALL}(?:[-x]{_SMALL})?(?:[cm]m|ml|st|nd|rd|th)?")


@cache
def vocabulary() -> Mapping[str, bool]:
    """Each safe word in lower case, and whether it is also a name, as "long" and "white" are."""
    lines = Path(__file__).with_name("vocabulary.tsv").read_text(encoding="utf-8").splitlines()
    return {word: bool(name) for word, _, name in (line.partition("\t") for line in lines)}


def deidentify(text: str) -> tuple[str, set[str]]:
    """The text without identifiers, and those of them that may be the patient's.

    A sentence that speaks of a person goes whole, since the name may be an ordinary word.
    """
    kept, patients = [], set[str]()
    for sentence in _SENTENCE_END.split(text):
        if _STAFF.search(sentence):
            continue
        found = _identifiers(sentence)
        patients.update(each[0].lower() for each in found)
        if not _TITLE.search(sentence):
            edges = [0, *(edge for each in found for edge in each.span()), len(sentence)]
            kept += [sentence[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)]
    return "".join(kept), patients


def _identifiers(sentence: str) -> list[re.Match[str]]:
    known, found = vocabulary(), list[re.Match[str]]()
    tokens = list(_TOKEN.finditer(sentence))
    for before, token in reversed(list(zip([None, *tokens], tokens, strict=False))):
        word = token[0].lower()
        if word not in known:
            identifies = not _MEASURE.fullmatch(word)
        elif identifies := known[word] and token[0].istitle():
            # A first word has a capital anyway, so it is a name only where another follows.
            opens = not before or not sentence[before.end() : token.start()].isspace()
            leads = bool(found) and found[-1].start() == token.end() + 1 and found[-1][0].istitle()
            identifies = leads or not opens
        if identifies:
            found.append(token)
    return found[::-1]
