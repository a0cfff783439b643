"""Whether a drafted sentence keeps all that matters of a sentence of the findings."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..clinical.labeler import observation_of
from ..clinical.mentions import Mention, find_mentions
from ..clinical.scope import split_phrases
from ..clinical.terms import terms
from ..passages import POSSIBLE, Passage
from ..text.content import (
    CALM,
    CONTENT,
    MODAL,
    Values,
    anatomy_of,
    asserted,
    denies_something_normal,
    tells_of_the_past,
    values_of,
)

_FAILS = re.compile(r"\b(?:do(?:es)?|did|could|can) ?not\b|\bfail", re.I)
_SIGN_KINDS = frozenset({"unknown", "zone", "quality"})
_BRANCHES = frozenset({"main", "common", "internal", "external", "deep", "superficial"})
_PRESSING = frozenset({"new", "worse", "old"})
_ADJECTIVE_REACH = 25  # Characters between "hypodense" and its "lesion".


def keeps(text: str, passage: Passage) -> bool:
    """Whether it has each finding's name, organ, side, level, polarity and certainty."""
    if passage.is_in_plain_words or passage.tells_of_the_past or _denies_part(passage):
        kinds = CONTENT | MODAL | {"finding"}  # Any of its words may matter.
        has_all = values_of(passage.text, kinds) <= values_of(text, kinds)
        return has_all and (not passage.tells_of_the_past or tells_of_the_past(text))
    claims, organs = asserted(text), values_of(passage.text, {"anatomy"})
    said = anatomy_of(text) | values_of(text, {"size"})
    return (
        all(any(_states(claim, each, text) for claim in claims) for each in _needed(passage))
        and (not organs or bool(organs & said))
        and _signs(passage) | _branches(passage, said) <= values_of(text, _SIGN_KINDS)
        and all(named & said for named in _plain_clauses(passage))
        and all(
            values_of(text, {kind}) or not any(getattr(m, f"{kind}s") for m in passage.findings)
            for kind in ("side", "level")
        )
        and (not _denies_a_function(passage.text) or _denies_a_function(text))
    )


def _needed(passage: Passage) -> list[Mention]:
    """All its findings. Beside a serious one, not what is incidental or only describes it."""
    first = next((each.start for each in passage.findings if each.tier == "serious"), None)
    return [
        each
        for each in passage.findings
        if first is None
        or observation_of(each)
        or each.tier not in ("acute", "incidental")
        or (each.tier == "acute" and each.end < first - _ADJECTIVE_REACH)
    ]


def _signs(passage: Passage) -> Values:
    """With no diagnosis named, the description is the finding: "a crescent of lucency"."""
    is_described = passage.reading.urgent >= POSSIBLE and not passage.names_serious
    return values_of(passage.text, _SIGN_KINDS) if is_described else set()


def _branches(passage: Passage, said: Values) -> Values:
    """The words that say which of an organ's branches is meant: "the internal carotid"."""
    return {
        (word.kind, word.value)
        for word, organ in pairwise(terms(passage.text))
        if word.value in _BRANCHES and organ.kind == "anatomy" and organ[:2] in said
    }


def _plain_clauses(passage: Passage) -> Iterator[Values]:
    """The organs and sizes of each clause that may tell a finding: "the aorta measures 7 cm"."""
    starts = {mention.start for mention in find_mentions(passage.text)}
    phrases = split_phrases(terms(passage.text))
    is_calm = any(phrase.tags & CALM for phrase in phrases)
    for phrase in phrases:
        says_more = not phrase.tags.isdisjoint(("is", "are", "size", "in"))
        if (
            "anatomy" in phrase.tags
            and not phrase.tags & CALM
            and not any(term.start in starts for term in phrase.terms)
            and (says_more or not is_calm)
        ):
            yield {term[:2] for term in phrase.terms if term.kind == "anatomy"}
            if phrase.tags >= {"size", "is"}:
                yield {term[:2] for term in phrase.terms if term.kind == "size"}


def _states(claim: Mention, finding: Mention, text: str) -> bool:
    sides, levels = ({value for _, value in values_of(text, {kind})} for kind in ("side", "level"))
    return (
        (claim.finding, claim.status) == (finding.finding, finding.status)
        and finding.sides <= (claim.sides or sides)
        and finding.levels <= (claim.levels or levels)
        and finding.grades & {"borderline", "severe"} <= claim.grades
        and (finding.tier != "serious" or finding.changes & _PRESSING <= claim.changes)
    )


def _denies_part(passage: Passage) -> bool:
    """As in "the tube fills, but its far end does not fill"."""
    denied = {each.finding for each in find_mentions(passage.text) if not each.asserted}
    return any(each.finding in denied for each in passage.findings)


def _denies_a_function(text: str) -> bool:
    return denies_something_normal(text) or bool(_FAILS.search(text))
