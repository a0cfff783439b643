"""Text as a row of typed terms, by longest match against the word tables."""

import re
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import NamedTuple, TypeVar

from .lexicon import OPENINGS, PHRASES, STEMS, Meaning, finding_record, singular, spelling

Result = TypeVar("Result")


class Term(NamedTuple):
    kind: str
    value: str  # Canonical: synonyms and inflections are equal.
    start: int
    end: int


_BLANK = r"_{2,}+|\bx{3,}\b|\[\*\*.{0,80}?\*\*\]"
_NUMBER = r"(?:\d{1,4}(?:\.\d{1,3}|,\d{1,2}(?!\d))?|\.\d{1,3})"
_PREFIX = "non|intra|extra|peri|para|sub|supra|infra|retro|inter|endo|hyper|hypo|micro|pre|re"
_TOKEN = re.compile(
    rf"""
    (?=\S) (?:
      # De-identification takes "likely" for a name. Read without it, a guess would become a fact.
      (?P<hedge> (?<![\w-])most\s(?:{_BLANK})
        | (?:{_BLANK}) (?=\s(?:(?:to\s)?(?:represent|reflect)|to\sbe\s))
        | (?:{_BLANK}) (?=\s(?:secondary|due|related)\sto)
        | (?<=,\s) (?:{_BLANK}) (?=\s(?:\w+\s)?(?:atelecta|scar|pneumonia)) )
    | (?P<blank> {_BLANK} )
    | (?P<size> {_NUMBER} (?: \s?(?:[cm]m\s?)?(?:[x*\u00d7-]|by|to|and)\s?{_NUMBER} ){{0,2}} [\s-]?
                (?: [cm]m\b(?!/) | (?:centi|milli)met(?:er|re)s? ) )
    | (?P<weighting> (?<!\bat\s) \bt[12] (?:[-/]t[12])? (?![-/]?[tl]?\d)
        (?! \s(?:vertebr|body|level|rib|dis[ck]|pedicle|spinous|nerve|root|(?:\w+\s)?fracture) | : )
        | \bt[12] (?=[\s-]?(?:weight|w\b)) )
    | (?P<level> \b[ctls]\d{{1,2}} (?: [-/\u2013][ctls]?\d{{1,2}} ){{0,3}} \b )
    | (?P<mark> \(-\) | (?<!\w)-ve\b(?:\sfor\b)? | (?:(?<=:)|(?<=:\s))[n0](?=\s*(?:[.,;]\s|\.?$))
              | [,;:?\u2014] | (?<=\s)[-\u2013]+(?=\s) | \.(?=\s+(?-i:[A-Z])) )
    | (?P<word> [amp][12]\b | (?:(?:{_PREFIX})-)? [^\W\d_]+ (?:['\u2019][ts]\b)?
              | \d{{1,2}}(?:st|nd|rd|th)\b | [/&] )
    | (?P<number> \d+ (?:[.:/,]\d+)* ) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MARKS = {
    ",": ("joiner", "comma"),
    ";": ("break", "semicolon"),
    ".": ("break", "stop"),
    "?": ("hedge", "suspected"),
    "-ve for": ("denial", "no"),
    **dict.fromkeys(("(-)", "-ve", "n", "0"), ("denial", "none")),
}
_PREFIXED = re.compile(rf"({_PREFIX})(.{{4,}})")
_LONGEST_STEM, _SHORTEST_STEM = 20, 4
_LONGEST_CACHED = 400


def cached(read: Callable[[str], Result]) -> Callable[[str], Result]:
    """Reports repeat their sentences. Long ones are not kept, which bounds the memory."""
    remembered = lru_cache(maxsize=1 << 14)(read)
    return wraps(read)(lambda text: (remembered if len(text) <= _LONGEST_CACHED else read)(text))


@cached
def terms(text: str) -> tuple[Term, ...]:
    """A wording with several meanings ("bibasilar", "L4-5") gives a term for each."""
    tokens = list(_TOKEN.finditer(text))
    words = [_word(token[0]) if token.lastgroup == "word" else None for token in tokens]
    found = []
    at = 0
    while at < len(tokens):
        last = ahead = at
        if word := words[at]:
            phrase, meanings = word
            while phrase in OPENINGS and ahead + 1 < len(words) and (word := words[ahead + 1]):
                phrase += word[0]
                ahead += 1
                if phrase in PHRASES:
                    meanings, last = PHRASES[phrase], ahead
        else:
            meanings = _symbol(tokens[at].lastgroup or "", tokens[at][0].lower())
        for kind, value in meanings:
            found.append(Term(kind, value, tokens[at].start(), tokens[last].end()))
        at = last + 1
    return tuple(found)


@cached
def _word(written: str) -> tuple[tuple[str, ...], list[Meaning]]:
    """A word's key in the tables, and what it means when it is in no longer phrase."""
    word = written.lower().replace("-", "").replace("\u2019", "'").removesuffix("'s")
    key = spelling("not" if word.endswith("n't") else word)
    if meanings := _listed(key):
        return (key,), meanings
    word = singular(word)
    if (parts := _PREFIXED.match(key)) and (rest := _listed(parts[2])):
        if parts[1] == "non":  # "Nonaneurysmal"
            return (key,), [("quality", word)]
        kinds = ("finding",) if parts[1] in ("re", "micro") else ("anatomy", "filler")
        if rest[0][0] in kinds:  # "Re-rupture", "perisplenic"
            return (key,), rest
    if finding_record(key):
        return (key,), [("finding", key)]
    is_filler = len(word) == 1 or word.endswith("ly")
    return (key,), [("filler", "") if is_filler else ("unknown", word)]


def _listed(key: str) -> list[Meaning]:
    if (key,) in PHRASES:
        return PHRASES[key,]
    for length in range(min(len(key), _LONGEST_STEM), _SHORTEST_STEM - 1, -1):
        if meanings := STEMS.get(key[:length]):
            return meanings
    return []


def _symbol(group: str, text: str) -> list[Meaning]:
    match group:
        case "mark":
            return [_MARKS.get(text, ("break", "colon"))]
        case "level":
            levels = re.findall(r"([a-z]?)(\d+)", text)
            return [("level", f"{letter or text[0]}{n}".upper()) for letter, n in levels]
        case "size":
            scale = 10 if re.search(r"cm$|centi", text) else 1
            numbers = re.findall(rf"({_NUMBER})\s?([cm]m)?", text)
            scales = {"cm": 10, "mm": 1, "": scale}
            return [("size", f"{float(n.replace(',', '.')) * scales[u]:g} mm") for n, u in numbers]
        case "weighting":
            return [("filler", "")]
        case "hedge":
            return [("hedge", "probable")]
    return [(group, text if group == "number" else "")]
