"""Whether a shortened sentence has kept its noun phrases in one piece."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..clinical.lexicon import singular
from ..clinical.mentions import find_mentions
from ..clinical.scope import split_phrases
from ..clinical.terms import Term, terms

_NOUNS = frozenset({"finding", "anatomy", "unknown"})
_MOST_REARRANGED_WORDS, _MOST_CUT_WORDS = 7, 120
_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|[(]")
_STUTTER = re.compile(r"\b([a-z]{4,})(?: or| and|,)? \1\b", re.I)
# An impression leaves these out, or puts them in, with no change of meaning.
_SILENT = frozenset(
    [
        "a",
        "an",
        "the",
        "is",
        "are",
        "there",
        "also",
        "seen",
        "noted",
        "observed",
        "identified",
        "present",
    ]
)
_LINKS = frozenset(
    [
        "(",
        "with",
        "without",
        "and",
        "but",
        "which",
        "that",
        "in",
        "on",
        "at",
        "within",
        "along",
        "near",
        "from",
        "to",
        "measuring",
        "showing",
        "suggesting",
        "suggestive",
        "consistent",
        "compatible",
        "indicative",
        "likely",
        "probably",
        "possibly",
    ]
)
_MODIFIERS = frozenset({"grade", "side", "level", "size", "change"})
_IN_PHRASE = _NOUNS | _MODIFIERS | {"quality", "zone"}


def loses_a_noun(line: str, sentence: str) -> bool:
    """As "hypodense liver" does from "hypodense liver lesion", or "brain widening" from
    "widening of the spaces around the brain"."""
    kept = {_key(line, term) for term in terms(line)}
    found = terms(sentence)
    keys = [_key(sentence, term) for term in found]
    # "Cardiomegaly" keeps the "enlarged" of an enlarged heart.
    named = {each.finding for each in find_mentions(line)}
    starts = {each.start for each in find_mentions(sentence) if each.finding in named}
    kept |= {key for key, term in zip(keys, found, strict=True) if term.start in starts}
    for run in _phrases(found):
        nouns = [at for at in run if found[at].kind in _NOUNS and not _is_verb(sentence, found[at])]
        before = found[max(run[0] - 3, 0) : run[0]]
        links = [term for term in before if term.value not in ("the", "a")][-2:]
        is_object = [(t.kind, t.value == "of") for t in links] == [
            ("finding", False),
            ("filler", True),
        ]
        head = nouns[-1] if nouns else run[-1] if is_object else None
        if head is None or keys[head] in kept:
            continue
        modifiers = {keys[at] for at in run if at < head and found[at].kind != "filler"}
        elsewhere = {key for at, key in enumerate(keys) if at not in run}
        if (modifiers - elsewhere) & kept - {keys[at] for at in run if _locates(found[at])}:
            return True
        if is_object and _key(sentence, links[0]) in kept:
            return True
    return False


def moves_a_modifier(line: str, sentences: Sequence[str]) -> bool:
    """Whether a phrase with no finding gives an organ a grade, side or size that was another's."""
    given = [{t[:2] for t in each.terms} for s in sentences for each in split_phrases(terms(s))]
    for phrase in split_phrases(terms(line)):
        if "anatomy" in phrase.tags and "finding" not in phrase.tags:
            organs = {term[:2] for term in phrase.terms if term.kind == "anatomy"}
            beside = set().union(*(each for each in given if each & organs))
            if any(t.kind in _MODIFIERS and t[:2] not in beside for t in phrase.terms):
                return True
    return False


def breaks_off(line: str) -> bool:
    """As in "density over the chest appears"."""
    last = terms(line)[-1:]
    return any(t.kind == "joiner" or t.value in ("is", "are", "a", "the", "of", "in") for t in last)


def _phrases(found: Sequence[Term]) -> Iterator[list[int]]:
    def is_inside(at: int) -> bool:
        return found[at].kind in _IN_PHRASE or found[at][:2] == ("filler", "")

    return (list(run) for inside, run in groupby(range(len(found)), is_inside) if inside)


def _key(text: str, term: Term) -> str:
    return term.value or singular(text[term.start : term.end].lower())


def _locates(term: Term) -> bool:
    """These are true of the finding itself, wherever in the sentence they stand."""
    return term.kind in ("side", "level", "size", "change", "zone")


def _is_verb(text: str, term: Term) -> bool:
    return term.kind == "unknown" and text[term.start : term.end].endswith(("ed", "ing"))


def rearranges(line: str, sentences: Sequence[str]) -> bool:
    """Whether it joins words in a way of its own, as "iliac artery stone" does for a stone in the
    ureter beside that artery. Only a few words about one organ each may be put in a new order."""
    is_simple = len(line.split()) <= _MOST_REARRANGED_WORDS and all(
        sum(any(found[at].kind == "anatomy" for at in run) for run in _phrases(found)) <= 1
        for found in map(terms, sentences)
    )
    return stutters(line) or not (is_simple or any(_is_cut_from(line, s) for s in sentences))


def stutters(line: str) -> bool:
    return bool(_STUTTER.search(line))


def _is_cut_from(line: str, sentence: str) -> bool:
    """Whether the line is the sentence less its opening, some modifiers and some whole phrases."""
    wanted = [word for word in _WORD.findall(line.lower()) if word not in _SILENT]
    tokens = [token for token in _WORD.finditer(sentence.lower()) if token[0] not in _SILENT]
    if len(tokens) > _MOST_CUT_WORDS:
        return False
    nouns = [t for t in terms(sentence) if t.kind in _NOUNS]
    is_link = [token[0] in _LINKS for token in tokens] + [True]
    is_noun = [any(t.start <= token.start() < t.end for t in nouns) for token in tokens]

    def may_go(first: int, end: int) -> bool:
        is_modifiers = not any(is_noun[first:end]) and not any(is_link[first:end])
        is_phrase = first < len(tokens) and is_link[first] and is_link[end]
        return (
            first == end
            or is_phrase
            or (is_modifiers and (end < len(tokens) or is_noun[first - 1]))
        )

    ends = None  # Where the words so far can end in the sentence.
    for word in wanted:
        indices = [at for at, token in enumerate(tokens) if token[0] == word]
        ends = [
            at + 1 for at in indices if ends is None or any(e <= at and may_go(e, at) for e in ends)
        ]
    return any(may_go(end, len(tokens)) for end in ends or ())
