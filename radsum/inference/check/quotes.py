"""Turns chosen clauses of a sentence into sentences of an impression."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

from ..clinical.clauses import ASSERTED, Clause
from ..clinical.mentions import Sentence
from ..clinical.tokens import BLANK, BLANKED_HEDGE, Token
from .facts import Fact

_SEEN = r"(?:seen|noted|identified|present|demonstrated|visuali[sz]ed|evident|appreciated|observed)"
_ASIDES = r"(?:(?:again|also|now|still|once again) )*"
_VIEW_WORD = r"(?:the|an?|and|pa|ap|frontal|lateral|portable|single|two|chest|follow-?up|current)"
_STUDY = r"(?:views?|images?|radiographs?|exam\w*)"
_DANGLING = (
    r"(?:of|in|the|with|and|or|to|at|on|for|by|as|than|from|since|an?|is|are|which"
    r"|most|needs|requires|again)"
)
_SINCE_BEFORE = (
    r"(?:from|since|(?:when )?compared (?:to|with)) (?:the )?(?:prior|previous|comparison)"
    r"(?: (?:stud(?:y|ies)|exam\w*|radiographs?|films?))?"
)
_PADDING = tuple(
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in (
        (r"^(?:(?:additionally|in addition|also|of note|however|incidentally|overall),? )+", ""),
        (rf"^(?:{_ASIDES}{_SEEN} (?:is|are)|(?:incidental )?note is (?:again )?(?:made )?of) ", ""),
        (
            rf"^(?:{_VIEW_WORD},? ){{0,8}}{_STUDY}(?: of the \w+)? (?:show|demonstrate|reveal)s? "
            r"(?!.*\bto (?:be|have)\b)",
            "",
        ),
        (rf"^there (?:is|are|has been|have been|remains?) (?!no\b|not\b){_ASIDES}", ""),
        (r"(?:,? which|, this) (?:is|are) (?!not\b|an?\b|the\b)", ", "),
        (r"^there may (?:also )?be (?:an? )?", "possible "),
        (
            r"^(?:an?|the) (?=\S+ \S)(?!few|little)(?!.*\b(?:is|are|has|have|appears?|remains?) (?!"
            + _SEEN
            + "))",
            "",
        ),
        (
            rf"(\bwhere\b.*)|(?<!but) (?:is|are) {_ASIDES}{_SEEN}\b(?! to\b| and (?:is|are|ha))",
            r"\1",
        ),
        (
            rf"(?<!not|ell|est|een|ter|was|ere)(?<!ly|be) {_SEEN}(?= (?:with)?in )",
            "",
        ),
        (rf"\b(unchanged|stable|similar) {_SINCE_BEFORE}(?=$|,| with| and)", r"\1"),
        (r"^some (?!of\b)|\bpatient's | (?:as well|in the interval)$|(?<=[cm]m) in size\b", ""),
        (
            r"(?<=stable) appearance(?: of(?: the)?)?(?= \w)|(?<=with) (?:associated|evidence of)",
            "",
        ),
        (r"^(?:accounting|allowing) for (?:\w+ )?(?:technique|factors),? ", ""),
        (r"^and ", ""),
        (r"^without\b", "no"),
        (r"\bapproximately ", ""),
        (rf"(?: {_DANGLING})+$", ""),
    )
)
_ABBREVIATION = re.compile(
    r"\b(?:ct|mri?|svc|ivc|picc|copd|ap|pa|ett|ngt|ij|cbd|dvt|acl|cabg|[a-z]{2}-rads|ng|et|[ctls]\d+|[rl][uml]l|[amp]ca)\b"
)
# Where a blank took a noun or a unit with it, the quote shows the gap.
_LOST_NOUN = re.compile(
    rf"(?:(?<=ic)|(?<=al)|(?<=ar)|(?<=both)|(?<=left)|(?<=right)|(?<=upper)|(?<=lower))"
    rf"(?:\s(?:{BLANK}))+(?=$|[,;]|\s(?:is|are|may|which|with|and|or|of|in|possibly|\w+ting)\b)"
    rf"|(?<=\d)(?<![CTL]\d)(?:\s?(?:{BLANK}))+|(?<=\bthe)(?:\s(?:{BLANK}))+(?=[,;])"
)
_BLANK = re.compile(BLANK)
_TIGHT_JOINERS = frozenset({"means", "which", "or", "versus", "resume", "colon"})


def quoted_clauses(fact: Fact, tight: bool) -> set[int]:
    """A fact's clauses, with the abnormal ones that run on from them unless space is tight."""
    clauses = fact.sentence.clauses
    if fact.earlier:
        return set(range(len(clauses)))  # With its date, and what has become of it.
    first, last = min(fact.mention.clauses), max(fact.mention.clauses)
    chosen = set(range(first, last + 1))

    def runs_on(at: int, link: int) -> bool:
        clause, joined = clauses[at], clauses[link]
        explains = joined.joiner in _TIGHT_JOINERS or joined.tokens[0].kind in ("means", "maybe")
        if at < link and _hangs_on(joined):
            return not clause.normal
        if clause.status not in ASSERTED or clause.normal:
            return False
        # "...and contains a mass" has left its subject behind.
        adrift = at < link and (joined.is_predicate or "place" not in fact.mention.details)
        return explains or ((adrift or not tight) and joined.joiner != "break")

    while first > 0 and runs_on(first - 1, first):
        first -= 1
    while last + 1 < len(clauses) and runs_on(last + 1, last + 1):
        last += 1
    if last + 1 < len(clauses) and clauses[last].tokens[-1].kind == "verb":
        last += clauses[last + 1].joiner == "but"  # "...is | recommended"
    chosen.update(range(first, last + 1))
    if first == 0 < fact.mention.clause and fact.mention.tier == "serious":
        places = set(clauses[0].values("place"))
        if (
            clauses[1].joiner == "colon"
            and clauses[0].kinds == {"place"}
            and places <= {"lung", "pleura"}
        ):
            chosen.discard(0)  # "Pleura:" adds nothing to "pneumothorax".
            first = 1
    # Words of technique at either end add nothing.
    for edge, step in ((first, 1), (last, -1)):
        while edge != fact.mention.clause and _is_idle(fact.sentence, edge, tight):
            chosen.discard(edge)
            edge += step
    return chosen.union(*(clauses[at].frame for at in chosen))


def _hangs_on(clause: Clause) -> bool:
    """ "..., suggesting collapse" needs what suggests it, even if that is a denial."""
    first = clause.tokens[0]
    return first.kind in ("means", "maybe") and first.value.endswith("ing")


def _is_idle(sentence: Sentence, at: int, tight: bool) -> bool:
    clause = sentence.clauses[at]
    telling = {
        "finding",
        "unknown",
        "side",
        "size",
        "level",
        "zone",
        "grade",
        "doubt",
        "maybe",
        "advice",
        "expected",
        "place",
    }
    if at + 1 < len(sentence.clauses) and sentence.clauses[at + 1].joiner in ("and", "or", "means"):
        return False
    if "before" in clause.kinds and clause.kinds.isdisjoint(
        {"change", "not", "quality", *telling} - {"unknown"}
    ):
        return True
    if tight and "stable" in clause.values("change"):
        return clause.kinds.isdisjoint(telling)
    return clause.kinds.isdisjoint(telling | {"change", "quality", "wrong"})


def runs(chosen: Iterable[int]) -> list[range]:
    groups = [
        [at for _, at in group]
        for _, group in groupby(enumerate(sorted(chosen)), lambda p: p[1] - p[0])
    ]
    return [range(group[0], group[-1] + 1) for group in groups]


def excerpt(sentence: Sentence, run: range, deleted: Iterable[Token] = ()) -> str:
    """The text of consecutive clauses, without the deleted words."""
    start, end = sentence.clauses[run[0]].start, sentence.clauses[run[-1]].end
    if run[0] == 0 and sentence.text[:start].strip(" (<>~").lower() in ("", "after", "following"):
        start = 0
    letters = list(sentence.text[start:end])
    for token in deleted:
        if start <= token.start < end:
            letters[token.start - start : token.end - start] = " " * (token.end - token.start)
    return "".join(letters)


def _without_blanks(text: str, concise: bool) -> str:
    text = re.sub(rf"\b(?:is|are) (?:most )?(?:{BLANK}) to (?=represent|reflect|be )", "may ", text)
    text = re.sub(BLANKED_HEDGE, "possibly", text)
    text = re.sub(r"\bpossibly (?:to )?(?=(?:represent|reflect|be)\b)", "may ", text)
    if concise:
        text = _LOST_NOUN.sub(" [\u2026]", text)
    return _BLANK.sub(" ", text)


@lru_cache(maxsize=1 << 10)
def as_sentence(text: str, concise: bool = False) -> str:
    text = " ".join((_without_blanks(text, concise) if _BLANK.search(text) else text).split())
    if text.isupper():
        text = _ABBREVIATION.sub(lambda match: match[0].upper(), text.lower())
    text = re.sub(r"^[A-Z][A-Z /]{4,}:", lambda match: match[0].lower(), text)
    text = re.sub(r" ?\( ?\)|\s+(?=[,;:)])|(?<=,)\s*,|^(?:to|and|or) ", "", text).strip(" ,;:-/")
    for pattern, replacement in _PADDING if concise else _PADDING[-3:]:
        text = pattern.sub(replacement, text).strip(" ,;:")
    if text.count("(") == text.count(")") + 1:
        text += ")"
    elif text.count("(") != text.count(")"):
        text = " ".join(text.replace("(", " ").replace(")", " ").split())
    return f"{text[0].upper()}{text[1:]}." if text else ""
