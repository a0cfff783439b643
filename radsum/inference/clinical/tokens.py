"""A sentence as a row of typed terms, by longest match against the word tables."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from . import anatomy
from .conditions import CONDITIONS, DISEASE_BEGINNINGS, DISEASE_ENDINGS, SERIOUS
from .cues import CUES

Meaning = tuple[str, str]  # A kind of term, and its value.


class Token(NamedTuple):
    kind: str
    value: str
    start: int
    end: int


BLANK = r"_{2,}|\bX{3,}\b|\bx{4,}\b|\[\*\*.{0,80}?\*\*\]"
# De-identification takes "likely" for a name. Read without it, a guess would become a fact.
BLANKED_HEDGE = (
    rf"(?<![\w-])most\s(?:{BLANK})|(?:{BLANK})"
    r"(?=\s(?:(?:to\s)?(?:represent|reflect)|to\sbe\s|(?:secondary|due|related)\sto\b))"
    rf"|(?<=,\s)(?:{BLANK})(?=\s(?:\w+\s)?(?:atelecta|scar|pneumonia))"
)
_NUMBER = r"(?:\d{1,4}(?:\.\d{1,3})?|\.\d{1,3})"
_TERM = re.compile(
    rf"""
    (?=\S|\s[-\u2013]) (?:
      (?P<maybe> {BLANKED_HEDGE} )
    | (?P<blank> {BLANK} )
    | (?P<size> {_NUMBER} (?: \s?(?:[cm]m\s?)?(?:x|\u00d7|by|to|-)\s?{_NUMBER} ){{0,2}} [\s-]?
                (?i: [cm]m(?:/s(?:ec)?)?\b | (?:centi|milli)met(?:er|re)s?
                   | % | percent | (?:ml|cc|degrees)\b ) )
    | (?P<level> \b(?i: [ctls]\d{{1,2}} (?: [-/][ctls]?\d{{1,2}} )? ) \b
                 (?! [\s-]*(?i:weight|hyp|signal|flair) ) )
    | (?P<word> [AMPamp][12]\b | (?:[Nn]on-|NON-)? [^\W\d_]+ (?:'t)?
              | \d+(?:st|nd|rd|th|ST|ND|RD|TH)\b | [/&] )
    | (?P<number> \d+ (?:[.:/,-]\d+)* )
    | (?P<mark> [,;:()?] | \s[-\u2013]+\s | \u2014 ) )
    """,
    re.VERBOSE,
)
_MARKS = {",": "comma", ";": "break", ":": "colon", "?": "maybe"}
_SHORTEST_STEM = 4
# Terms of these kinds take their first word as their value.
_AS_WRITTEN = frozenset(kind for kind, table in CUES.items() if ";" not in table)


def singular(word: str) -> str:
    if len(word) < 4 or word[-1] != "s" or word.endswith(("ss", "is", "us")):
        return word
    if word.endswith("ies") and len(word) > 4 and word != "overlies":
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches")) else word[:-1]


def _entries(table: str) -> Iterator[tuple[str, str]]:
    """(value, wordings) for each `;` group of a table."""
    for group in table.split(";"):
        yield " ".join(word.split("|")[0] for word in group.split(",")[0].split()).strip("*"), group


def _tables() -> Iterator[tuple[Meaning, str]]:
    for name, condition in CONDITIONS.items():
        yield ("finding", name), condition.wordings
    tables = [("finding", SERIOUS), *(("place", table) for table in anatomy.PLACES.values())]
    tables += [("side", anatomy.SIDES), ("zone", anatomy.ZONES), ("level", anatomy.LEVELS)]
    for kind, table in (*tables, *CUES.items()):
        for value, wordings in _entries(table):
            yield (kind, "" if kind in _AS_WRITTEN else value), wordings


def _index() -> tuple[dict[tuple[str, ...], list[Meaning]], dict[str, list[Meaning]]]:
    phrases: defaultdict[tuple[str, ...], list[Meaning]] = defaultdict(list)
    stems: defaultdict[str, list[Meaning]] = defaultdict(list)
    for meaning, wordings in _tables():
        for wording in filter(None, map(str.strip, wordings.split(","))):
            if wording.endswith("*"):
                stems[wording[:-1]].append(meaning)
                continue
            slots = [slot.replace("?", "|").split("|") for slot in wording.split()]
            for choice in product(*slots):
                meanings = phrases[tuple(singular(word) for word in choice if word)]
                if meaning not in meanings and not (meanings and meaning[0] == "filler"):
                    meanings.append(meaning)
    return dict(phrases), dict(stems)


_PHRASES, _STEMS = _index()
_OPENINGS = frozenset(phrase[:length] for phrase in _PHRASES for length in range(1, len(phrase)))
SERIOUS_NAMES = frozenset(name for name, _ in _entries(SERIOUS))
REGION_OF = {
    name: region for region, table in anatomy.PLACES.items() for name, _ in _entries(table)
}


@lru_cache(maxsize=1 << 15)
def _word(written: str) -> tuple[str, list[Meaning]]:
    """A word's key in the tables, and what it means when it is in no longer phrase."""
    word = "not" if written.lower().endswith("n't") else singular(written.lower().replace("-", ""))
    if meanings := _PHRASES.get((word,)):
        return word, meanings
    for length in range(min(len(word), 20), _SHORTEST_STEM - 1, -1):
        if meanings := _STEMS.get(word[:length]):
            return word, meanings
    if word.startswith("non") and _word(word[3:])[1][0][0] == "finding":
        return word, [("filler", word)]  # "Nonaneurysmal", "nonobstructing"
    if word.endswith(("ectomy", "otomy", "plasty")):
        return word, [("finding", "surgery")]
    if word.endswith(DISEASE_ENDINGS) or word.startswith(DISEASE_BEGINNINGS):
        return word, [("finding", word)]
    if len(word) == 1 or (word.endswith("ly") and word != "anomaly"):
        return word, [("filler", word)]
    return word, [("unknown", word)]


def tokenize(sentence: str) -> list[Token]:
    """A phrase with several meanings ("bibasilar": a side and a zone) gives a token for each."""
    matches = list(_TERM.finditer(sentence))
    words = [_word(match[0]) if match.lastgroup == "word" else None for match in matches]
    tokens = []
    last = -1  # Where the latest term ended.
    for at, (match, word) in enumerate(zip(matches, words, strict=True)):
        if at <= last:
            continue
        start, end = match.span()
        if word is None:
            key, meanings = "", _symbol(match.lastgroup or "", match[0].lower())
        else:
            key, meanings = word
            phrase: tuple[str, ...] = (key,)
            ahead = at + 1
            while phrase in _OPENINGS and ahead < len(words) and (following := words[ahead]):
                phrase += (following[0],)
                if phrase in _PHRASES:
                    meanings, last, end = _PHRASES[phrase], ahead, matches[ahead].end()
                ahead += 1
        for kind, value in meanings:
            tokens.append(Token(kind, value or key, start, end))
    return tokens


def _symbol(kind: str, text: str) -> list[Meaning]:
    if kind == "mark":
        return [(_MARKS.get(text, "comma"), text.strip())]
    if kind == "level":
        return [(kind, (text[0] * n[0].isdigit()) + n) for n in re.split("[-/]", text)]
    if kind == "size":
        return [(kind, size) for size in _sizes(text)]
    return [(kind, text)]


def _sizes(text: str) -> Iterator[str]:
    """Lengths in millimetres, so that "1.4 cm" and "14 mm" are the same size."""
    scale = 10 if re.search(r"cm$|centi", text) else 1
    unit = "mm" if scale == 10 or re.search(r"mm$|milli", text) else re.split(r"[\d\s-]", text)[-1]
    for number in re.findall(_NUMBER, text):
        yield f"{float(number) * scale:g} {unit}"
