"""Whether a drafted sentence keeps all that matters of a sentence of the findings."""

from collections.abc import Iterator

from .clinical.labeler import observation_of
from .clinical.mentions import Mention, find_mentions
from .clinical.scope import split_phrases
from .clinical.terms import terms
from .content import CALM, CONTENT, MODAL, Values, anatomy_of, asserted, kinds_of, values_of
from .passages import Passage

_PRESSING = frozenset({"new", "worse", "old"})
_ADJECTIVE_REACH = 25  # Characters between "hypodense" and its "lesion".


def keeps(text: str, passage: Passage) -> bool:
    """Whether it has each finding's name, organ, side, level, polarity and certainty."""
    if passage.is_in_plain_words or _denies_part(passage):  # Any word may be the finding.
        kinds = CONTENT | MODAL | {"finding"}
        return values_of(passage.text, kinds) <= values_of(text, kinds)
    claims, organs = asserted(text), values_of(passage.text, {"anatomy"})
    return (
        all(any(_states(claim, each, text) for claim in claims) for each in _needed(passage))
        and (not organs or bool(organs & anatomy_of(text)))
        and all(named & anatomy_of(text) for named in _organs_by_clause(passage))
        and all(
            values_of(text, {kind}) or not any(getattr(m, f"{kind}s") for m in passage.findings)
            for kind in ("side", "level")
        )
        and (not _denies_something_normal(passage.text) or _denies_something_normal(text))
    )


def _needed(passage: Passage) -> list[Mention]:
    """All but what is incidental, and the signs that only describe a serious finding."""
    named = [each for each in passage.findings if each.tier != "incidental" or observation_of(each)]
    first = next((each.start for each in named if each.tier == "serious"), None)
    return [
        each
        for each in named or passage.findings
        if first is None
        or each.tier != "acute"
        or observation_of(each)
        or each.end < first - _ADJECTIVE_REACH
    ]


def _organs_by_clause(passage: Passage) -> Iterator[Values]:
    """Of each clause that may tell a finding in plain words, as "the aorta measures 7 cm" does."""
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


def _denies_something_normal(text: str) -> bool:
    """A denial of no known finding, such as "does not move", may itself be the finding."""
    mentions = find_mentions(text)
    return "denial" in kinds_of(text) and not any(each.status == "absent" for each in mentions)
