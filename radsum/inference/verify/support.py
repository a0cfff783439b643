"""Whether a drafted sentence adds nothing to the findings.

A sentence stands or falls whole. What these checks can't confirm is not served.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from ...report import Report
from ..clinical.labeler import observation_of
from ..clinical.mentions import Mention, find_mentions, regions
from ..clinical.terms import terms
from ..passages import LIKELY, Passage
from ..select import Selection
from ..text.content import CALM, CONTENT, MODAL, Values, anatomy_of, asserted, kinds_of, values_of
from ..text.study import names_another_modality
from .keep import keeps
from .phrases import breaks_off, loses_a_noun, moves_a_modifier, rearranges, stutters

_OTHER = re.compile(r"\b(?:other|additional|further|second|elsewhere)\b", re.I)
_DETAILS = ("side", "zone", "level", "size", "grade", "change")
_CHEST = frozenset({"lung", "pleura"})  # In the chest, "effusion" is "pleural effusion".


def is_claim(text: str) -> bool:
    """As against a denial, or a statement that something is normal."""
    return bool(asserted(text)) or not kinds_of(text) & CALM


class Verifier:
    """Checks any number of drafted sentences against one report."""

    def __init__(self, report: Report, selection: Selection) -> None:
        self._report, self._selection = report, selection

    def support(self, text: str) -> list[Passage] | None:
        """The sentences that bear it out, or None if it says anything that they don't."""
        if not is_claim(text):
            is_wrong = stutters(text) or names_another_modality(text, self._report)
            return None if is_wrong else self._calm_support(text)
        if (behind := claim_support(text, self._selection.standing)) is not None:
            return behind
        # "Cardiomegaly without edema" may join a finding to a denial from another sentence.
        denial = next((term.start for term in terms(text) if term.kind == "denial"), 0)
        claim, rest = text[:denial], text[denial:]
        if asserted(claim) and not asserted(rest) and self._calm_support(rest) is not None:
            return claim_support(claim, self._selection.standing)
        return None

    def _calm_support(self, text: str) -> list[Passage] | None:
        selection, content = self._selection, values_of(text, CONTENT | {"finding"})
        denied = {mention.finding for mention in find_mentions(text)}
        if any(_denies_only_others(each.text, denied) for each in selection.passages):
            return None
        if any(
            each.finding in denied
            for passage in self._selection.standing
            for each in passage.findings
        ):
            return None
        same = [
            each
            for each in self._normal
            if values_of(each.text, CONTENT | {"finding"}) == content
            and kinds_of(each.text) & CALM == kinds_of(text) & CALM
        ]
        # A denial that one sentence makes may be false of an organ or level that has a finding.
        if not selection.is_whole or selection.acute:
            scope = anatomy_of(text)
            is_apart = scope and not any(
                scope & anatomy_of(each.text) for each in self._selection.standing
            )
            return same[:1] if same and is_apart and not is_general(text) else None
        if same:
            return same[:1]
        is_qualified = bool(denied) or ("change", "acute") in content
        if (selection.chosen and not is_qualified) or not self._is_about_this_study(text):
            return None
        return self._normal if is_general(text) else self._denying(denied, text)

    def _denying(self, denied: set[str], text: str) -> list[Passage] | None:
        """The sentences that make the same denial, and of no narrower an anatomy."""
        organs, behind = {organ for _, organ in anatomy_of(text)}, []
        for each in self._normal:
            own = [mention for mention in find_mentions(each.text) if mention.finding in denied]
            is_narrower = any(m.sides or m.levels or not m.anatomy <= organs | _CHEST for m in own)
            if own and not (is_narrower and self._selection.standing):
                behind.append(each)
        found = {mention.finding for each in behind for mention in find_mentions(each.text)}
        return behind if denied - {"abnormality"} <= found else None

    def _is_about_this_study(self, text: str) -> bool:
        """It has no word, organ or comparison that is foreign to the report."""
        foreign = values_of(text, CONTENT - {"quality"}) - self._known - {("change", "acute")}
        organs = {value for kind, value in foreign if kind == "anatomy"}
        has_past = "resolved" in kinds_of(text) or "hedge" in kinds_of(text)
        return len(organs) == len(foreign) and regions(organs) <= self._regions and not has_past

    @cached_property
    def _normal(self) -> list[Passage]:
        selection = self._selection
        return [
            each
            for each in selection.passages
            if each.reading.normal >= LIKELY
            and selection.concerns.get(each, "doubtful") == "doubtful"
        ]

    @cached_property
    def _known(self) -> set[tuple[str, str]]:
        study = f"{self._report.modality}, {self._report.body_part}"
        texts = [study, *(each.text for each in self._selection.passages)]
        return set().union(*(values_of(text, CONTENT) for text in texts))

    @cached_property
    def _regions(self) -> set[str]:
        return regions({value for kind, value in self._known if kind == "anatomy"})


def claim_support(text: str, among: Sequence[Passage]) -> list[Passage] | None:
    """Those of these sentences that bear out every finding and word of the text."""
    among = [
        each
        for each in among
        if each.reading.abnormal >= LIKELY and (not each.tells_of_the_past or keeps(text, each))
    ]
    behind: list[Passage] = []
    sources: list[set[Passage]] = []
    for claim in asserted(text):
        found = [
            each for each in among if any(_bears_out(each, own, claim) for own in each.findings)
        ]
        if not found:
            return None
        behind += found
        sources.append(set(found))
    # Findings of two sentences may be listed together, but one can't be said to explain the other.
    relates = any(term.kind == "hedge" or term.value == "means" for term in terms(text))
    if relates and sources and not set.intersection(*sources):
        return None
    behind = behind or [each for each in among if not each.findings and keeps(text, each)]
    if not behind:
        return None
    known = set().union(*(values_of(each.text, CONTENT) | _organs(each) for each in behind))
    modal = set().union(*(kinds_of(each.text) for each in behind))
    others = {(m.finding, m.status) for each in behind for m in find_mentions(each.text)}
    stands = (
        values_of(text, CONTENT) <= known
        and kinds_of(text) & MODAL <= modal
        and not breaks_off(text)
        and not rearranges(text, [each.text for each in behind])
        and not moves_a_modifier(text, [each.text for each in behind])
        and not any(loses_a_noun(text, each.text) for each in behind)
        and all(m.asserted or (m.finding, m.status) in others for m in find_mentions(text))
    )
    return list(dict.fromkeys(behind)) if stands else None


def _bears_out(passage: Passage, finding: Mention, claim: Mention) -> bool:
    """A detail may come from elsewhere in the sentence, unless that is said of something else."""
    if (claim.finding, claim.status) != (finding.finding, finding.status):
        return False
    if not {("anatomy", organ) for organ in claim.anatomy} <= _organs(passage):
        return False
    for kind in _DETAILS:
        own, claimed = getattr(finding, f"{kind}s"), getattr(claim, f"{kind}s")
        anywhere = {value for _, value in values_of(passage.text, {kind})}
        is_free = not own and (
            kind in ("zone", "size") or (kind != "change" and len(anywhere) == 1)
        )
        if not claimed <= (anywhere if is_free else own):
            return False
    return True


def _organs(passage: Passage) -> Values:
    named = anatomy_of(passage.text)
    in_chest = regions(organ for _, organ in named) == {"chest"}
    implied = _CHEST if in_chest and any(map(observation_of, passage.findings)) else ()
    return named | {("anatomy", organ) for organ in implied}


def _denies_only_others(text: str, findings: set[str]) -> bool:
    """As "no other lesion" does, which is no ground for "no lesion"."""
    named = {mention.finding for mention in find_mentions(text)} - {"abnormality"}
    return bool(named & findings and _OTHER.search(text))


def is_general(text: str) -> bool:
    """Whether it denies no finding in particular."""
    return all(each.finding == "abnormality" for each in find_mentions(text))


def is_line_for(text: str, passage: Passage) -> bool:
    """Whether a rewording of one sentence adds nothing, and loses nothing that matters."""
    return claim_support(text, [passage]) is not None and keeps(text, passage)
