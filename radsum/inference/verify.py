"""Whether a drafted sentence adds nothing to the findings, and whether it keeps a finding whole.

A sentence stands or falls whole. What these checks can't confirm is not served.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ..report import Report
from .clinical.mentions import Mention, find_mentions, regions
from .clinical.terms import terms
from .passages import Passage
from .select import Selection

_DETAILS = ("sides", "zones", "levels", "sizes", "grades", "changes")
_CONTENT = frozenset(
    {"anatomy", "side", "zone", "level", "size", "number", "grade", "change", "quality", "unknown"}
)
_CALM = frozenset({"denial", "normal", "resolved"})
_MODAL = _CALM | {"hedge", "history", "hypothetical"}
_PRESSING = frozenset({"new", "worse", "old"})


def is_claim(text: str) -> bool:
    """As against a denial, or a statement that something is normal."""
    return bool(_asserted(text)) or not _kinds(text) & _CALM


def keeps(text: str, passage: Passage) -> bool:
    """Whether it has each finding's name, organ, side, level, polarity and certainty."""
    if not passage.findings:  # Told in plain words, any of which may be the finding.
        return _values(passage.text, _CONTENT | _MODAL) <= _values(text, _CONTENT | _MODAL)
    claims = _asserted(text)
    main = [each for each in passage.findings if each.tier != "incidental"] or passage.findings
    organs = _values(passage.text, {"anatomy"})
    return (
        all(any(_states(claim, finding) for claim in claims) for finding in main)
        and (not organs or bool(organs & _anatomy(text)))
        and (not _denies_something_normal(passage.text) or _denies_something_normal(text))
    )


class Verifier:
    """Checks any number of drafted sentences against one report."""

    def __init__(self, report: Report, selection: Selection) -> None:
        self._report, self._selection = report, selection
        self._standing = selection.standing

    def support(self, text: str, among: Sequence[Passage] | None = None) -> list[Passage] | None:
        """The sentences that bear it out, or None if it says anything that they don't."""
        if not is_claim(text):
            return self._calm_support(text)
        among = self._standing if among is None else among
        if (behind := _claim_support(text, among)) is not None:
            return behind
        # "Cardiomegaly without edema" may join a finding to a denial from another sentence.
        denial = next((term.start for term in terms(text) if term.kind == "denial"), 0)
        claim, rest = text[:denial], text[denial:]
        if _asserted(claim) and not _asserted(rest) and self._calm_support(rest) is not None:
            return _claim_support(claim, among)
        return None

    def _calm_support(self, text: str) -> list[Passage] | None:
        selection, content = self._selection, _values(text, _CONTENT | {"finding"})
        denied = {mention.finding for mention in find_mentions(text)}
        if any(each.finding in denied for passage in self._standing for each in passage.findings):
            return None
        same = [
            each
            for each in self._normal
            if _values(each.text, _CONTENT | {"finding"}) == content
            and _kinds(each.text) & _CALM == _kinds(text) & _CALM
        ]
        # A denial that one sentence makes may be false of an organ or level that has a finding.
        if not selection.is_whole or not all(each.is_quiet for each in self._standing):
            scope = _anatomy(text)
            is_apart = scope and not any(scope & _anatomy(each.text) for each in self._standing)
            return same[:1] if same and is_apart and not _is_general(text) else None
        if same:
            return same[:1]
        is_qualified = bool(denied) or ("change", "acute") in content
        if (selection.chosen and not is_qualified) or not self._is_about_this_study(text):
            return None
        return self._normal if _is_general(text) else self._denying(denied, text)

    def _denying(self, denied: set[str], text: str) -> list[Passage] | None:
        behind = [
            each
            for each in self._normal
            if denied & {mention.finding for mention in find_mentions(each.text)}
        ]
        has_scope = any(_values(each.text, {"side", "level"}) for each in behind)
        return None if self._selection.chosen and (has_scope or not behind) else behind

    def _is_about_this_study(self, text: str) -> bool:
        """It has no word, place or comparison that is foreign to the report."""
        foreign = _values(text, _CONTENT - {"quality"}) - self._known - {("change", "acute")}
        organs = {value for kind, value in foreign if kind == "anatomy"}
        has_past = "resolved" in _kinds(text) or "hedge" in _kinds(text)
        return len(organs) == len(foreign) and regions(organs) <= self._regions and not has_past

    @cached_property
    def _normal(self) -> list[Passage]:
        selection = self._selection
        return [
            each
            for each in selection.passages
            if each.reading.normal >= 0.5 and each not in selection.concerns
        ]

    @cached_property
    def _known(self) -> set[tuple[str, str]]:
        study = f"{self._report.modality}, {self._report.body_part}"
        texts = [study, *(each.text for each in self._selection.passages)]
        return set().union(*(_values(text, _CONTENT) for text in texts))

    @cached_property
    def _regions(self) -> set[str]:
        return regions({value for kind, value in self._known if kind == "anatomy"})


def _claim_support(text: str, among: Sequence[Passage]) -> list[Passage] | None:
    behind: list[Passage] = []
    for claim in _asserted(text):
        found = [each for each in among if any(_bears_out(own, claim) for own in each.findings)]
        if not found:
            return None
        behind += found
    if not behind:
        behind = [each for each in among if not each.findings and keeps(text, each)]
    known = set().union(*(_values(each.text, _CONTENT) | _anatomy(each.text) for each in behind))
    modal = set().union(*(_kinds(each.text) for each in behind))
    others = {(m.finding, m.status) for each in behind for m in find_mentions(each.text)}
    stands = (
        _values(text, _CONTENT) <= known
        and _kinds(text) & _MODAL <= modal
        and all(m.asserted or (m.finding, m.status) in others for m in find_mentions(text))
    )
    return list(dict.fromkeys(behind)) if behind and stands else None


def _bears_out(finding: Mention, claim: Mention) -> bool:
    return (claim.finding, claim.status) == (finding.finding, finding.status) and all(
        getattr(claim, detail) <= getattr(finding, detail) for detail in _DETAILS
    )


def _states(claim: Mention, finding: Mention) -> bool:
    return (
        _bears_out(finding, claim)
        and (claim.sides, claim.levels) == (finding.sides, finding.levels)
        and (finding.tier != "serious" or finding.changes & _PRESSING <= claim.changes)
    )


def _denies_something_normal(text: str) -> bool:
    """A denial of no known finding, such as "no flow", may itself be the finding."""
    mentions = find_mentions(text)
    return "denial" in _kinds(text) and not any(each.status == "absent" for each in mentions)


def _is_general(text: str) -> bool:
    return all(each.finding == "abnormality" for each in find_mentions(text))


def _asserted(text: str) -> list[Mention]:
    return [mention for mention in find_mentions(text) if mention.asserted]


def _anatomy(text: str) -> set[tuple[str, str]]:
    implied = {("anatomy", place) for each in _asserted(text) for place in each.anatomy}
    return _values(text, {"anatomy"}) | implied


def _kinds(text: str) -> set[str]:
    return {term.kind for term in terms(text)}


def _values(text: str, kinds: Iterable[str]) -> set[tuple[str, str]]:
    return {(term.kind, term.value) for term in terms(text) if term.kind in kinds}
