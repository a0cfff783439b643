"""Whether a draft may say a clause that asserts no abnormality: a denial, "normal", or advice."""

from collections import defaultdict
from collections.abc import Container

from ..clinical.clauses import Clause
from ..clinical.conditions import CONDITIONS, FAMILIES
from ..clinical.mentions import NOTHING, Sentence, details_of
from ..clinical.passages import Span
from ..clinical.tokens import REGION_OF
from .facts import FURTHER, Fact, Findings, places_of

_WHOLE_STUDY = frozenset({"chest", "thoracic"})
_LUNG_PARTS = frozenset({"interstitium", "lobe", "lingula", "retrocardiac", "marking"})
_NEEDS_SOURCE = frozenset({"unknown", "number", "size", "level", "side"})
_LEAVE_LUNGS_CLEAR = frozenset(
    {
        "granuloma",
        "calcification",
        "hyperinflation",
        "low volumes",
        "emphysema",
        "flattening",
        "crowding",
    }
)


class Reassurance:
    def __init__(self, findings: Findings, required: list[Fact], stated: Container[str]) -> None:
        self._stated = stated  # The conditions that the findings assert or imply.
        self._findings = findings
        self._required = required
        # Which findings leave a study "not acute" is known only for the chest.
        self._urgent = any(fact.urgent or not findings.is_chest for fact in required)
        # Where each term is denied or called normal, and every term that the findings use.
        self._calm: defaultdict[str, list[Span]] = defaultdict(list)
        self._used: set[tuple[str, str]] = set()
        for sentence, span in findings.sentences:
            for clause in sentence.clauses:
                self._used.update((token.kind, token.value) for token in clause.tokens)
                if clause.normal or clause.status in ("absent", "resolved"):
                    # "No other aneurysm" is no ground for "no aneurysm".
                    partial = any(token.value in FURTHER for token in clause.tokens)
                    denied = [] if partial else clause.values("finding")
                    for value in {"", *clause.values("place"), *denied}:
                        self._calm[value].append(span)

    def grounds(self, sentence: Sentence, at: int, beside: bool) -> list[Span] | None:
        """The sentences behind a clause, or None if it must go. `beside`: a finding shares it."""
        clause = sentence.clauses[at]
        if any(t.kind in _NEEDS_SOURCE and t[:2] not in self._used for t in clause.tokens):
            return None
        places = set(clause.values("place"))
        if not self._findings.is_chest and any(("place", p) not in self._used for p in places):
            return None
        if any(
            REGION_OF[p] not in ("chest", "any") and ("place", p) not in self._used for p in places
        ):
            return None
        conditions = [each.condition for each in sentence.mentions if each.clause == at]
        if clause.status in ("hypothetical", "historical"):
            return None
        changes = set(clause.values("change")) - {"acute"}
        if any(("change", change) not in self._used for change in changes):
            return None
        if clause.status == "resolved":
            keep = self._is_resolved(conditions, clause)
        elif conditions:
            keep = all(self._may_deny(condition) for condition in conditions)
        elif clause.status == "absent" or clause.normal or "stable" in changes:
            keep = self._may_call_normal(_whole_denial(sentence, at), places, beside, sentence)
        else:
            keep = False
        if not keep:
            return None
        subjects = [*conditions, *(places - _WHOLE_STUDY)]
        spans = [span for subject in subjects for span in self._calm.get(subject, ())]
        return spans or ([] if conditions else self._calm.get("", []))

    def _is_resolved(self, conditions: list[str], clause: Clause) -> bool:
        sides = details_of(clause.tokens).get("side", NOTHING)
        resolved = {
            mention.condition
            for sentence, _ in self._findings.sentences
            for mention in sentence.mentions
            if mention.status == "resolved" and sides <= mention.detail("side")
        }
        return bool(conditions) and all(c in resolved and c not in self._stated for c in conditions)

    def _may_deny(self, condition: str) -> bool:
        if condition in self._stated:
            return False
        if condition in self._calm:
            return not self._urgent or not self._has_relative(condition)
        named = condition in CONDITIONS or condition == "pneumonitis"
        return (
            named
            and self._findings.is_chest
            and not self._urgent
            and not self._has_relative(condition)
        )

    def _has_relative(self, condition: str) -> bool:
        return any(
            relative in self._stated
            for family in FAMILIES
            if condition in family
            for relative in family
        )

    def _may_call_normal(
        self, clause: Clause, places: set[str], beside: bool, sentence: Sentence
    ) -> bool:
        if self._urgent or not self._findings.sentences:
            return False
        if clause.status == "absent" and clause.kinds.isdisjoint(("wrong", "none")):
            return False
        if clause.status == "absent" and "acute" in clause.values("change"):
            return True
        if "otherwise" in sentence.text.lower() and len(clause.tokens) > 1:
            return True
        organs = places - _WHOLE_STUDY
        if not clause.normal and clause.status != "absent":
            return not any(fact.serious for fact in self._required)
        if not organs:
            if clause.values("normal") == ["clear"] and not places:
                return False
            return not self._required and not beside
        for fact in self._findings.facts:
            abnormal = places_of(fact)
            abnormal |= {"lung"} if abnormal & _LUNG_PARTS else NOTHING
            mild = fact.mention.condition in _LEAVE_LUNGS_CLEAR or fact.key.endswith("settled")
            if organs & abnormal and not (mild and "clear" in clause.values("normal")):
                return False
        return True


def _whole_denial(sentence: Sentence, at: int) -> Clause:
    """ "No acute cardiac or pulmonary disease" is one statement, though it is cut into clauses."""
    clauses = sentence.clauses
    if clauses[at].status != "absent":
        return clauses[at]
    first = last = at
    while first > 0 and "no" not in clauses[first].kinds and clauses[first - 1].status == "absent":
        first -= 1
    while (
        last + 1 < len(clauses)
        and "no" not in clauses[last + 1].kinds
        and clauses[last + 1].status == "absent"
    ):
        last += 1
    tokens = [token for clause in clauses[first : last + 1] for token in clause.tokens]
    return Clause(clauses[first].joiner, "", tokens, {token.kind for token in tokens}, "absent")
