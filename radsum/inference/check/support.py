"""Whether the findings bear out what a draft impression says, clause by clause."""

from collections import defaultdict
from dataclasses import dataclass, field

from ..clinical.anatomy import BROAD
from ..clinical.clauses import ASSERTED, Clause
from ..clinical.conditions import IMPLIES
from ..clinical.mentions import NOTHING, Mention, Sentence, details_of
from ..clinical.passages import Span
from ..clinical.tokens import REGION_OF, Token
from .facts import Fact, Findings, places_of
from .reassurance import Reassurance

_EXACT = ("side", "level", "size", "zone")
_DELETABLE = ("grade", "change", "quality")
_TELLING = frozenset({"increased", "decreased", "loculated", "multiple"})
_MOST_COMPARED = 50


@dataclass(slots=True, repr=False)
class Ruling:
    """What may stay of one sentence of a draft."""

    kept: list[int] = field(default_factory=list)  # Clauses.
    deleted: list[Token] = field(default_factory=list)  # Adjectives that nothing supports.
    claims: list[tuple[Mention, list[Fact]]] = field(default_factory=list)
    spans: set[Span] = field(default_factory=set)


def names(claim: Mention, fact: Fact) -> bool:
    condition = fact.mention.condition
    return claim.condition == condition or claim.condition in IMPLIES.get(condition, ())


def covers(claim: Mention, fact: Fact) -> bool:
    """A serious finding is reported only with its side, size, level, place and course."""
    if not fact.serious or not (fact.urgent or fact.mention.tier == "serious"):
        sides = fact.mention.detail("side") if fact.urgent else NOTHING
        return names(claim, fact) and sides <= claim.context.get("side", NOTHING)
    stated = fact.mention
    return (
        claim.condition == stated.condition
        and all(stated.detail(kind) <= claim.context.get(kind, NOTHING) for kind in _EXACT)
        and stated.context.get("side", NOTHING) <= claim.context.get("side", NOTHING)
        and fact.sequel is None
        and not fact.subject
        and stated.detail("place") - BROAD <= claim.context.get("place", NOTHING)
        and stated.detail("grade") - {"mild"} <= claim.context.get("grade", NOTHING)
        and stated.detail("quality") & _TELLING <= claim.detail("quality")
        and stated.detail("change") & {"new", "worse", "acute", "old"} <= claim.detail("change")
    )


class Support:
    def __init__(self, findings: Findings, required: list[Fact]) -> None:
        self._by_name: defaultdict[str, list[Fact]] = defaultdict(list)
        for fact in findings.facts:
            for name in (fact.mention.condition, *IMPLIES.get(fact.mention.condition, ())):
                self._by_name[name].append(fact)
        self._reassurance = Reassurance(findings, required, self._by_name)

    def rule(self, sentence: Sentence) -> Ruling:
        ruling = Ruling()
        refused: set[int] = set()
        described: set[int] = set()
        for claim in sentence.mentions:
            if claim.status not in ASSERTED:
                continue
            described.update(claim.clauses)
            if facts := self._bearing_out(claim):
                ruling.claims.append((claim, facts))
                ruling.deleted += self._embellishments(claim, facts, sentence)
            else:
                refused.update(claim.clauses)
        ruling.claims = [each for each in ruling.claims if each[0].clause not in refused]
        for at, clause in enumerate(sentence.clauses):
            if at in refused or _stutters(clause):
                continue
            if at in described:
                if self._describes_truly(clause, at, ruling):
                    ruling.kept.append(at)
            elif (
                spans := self._reassurance.grounds(sentence, at, bool(ruling.claims))
            ) is not None:
                ruling.kept.append(at)
                ruling.spans.update(spans)
        ruling.claims = [each for each in ruling.claims if each[0].clause in ruling.kept]
        ruling.spans.update(fact.span for _, facts in ruling.claims for fact in facts)
        return ruling

    def _bearing_out(self, claim: Mention) -> list[Fact]:
        """The facts that together support a claim: "bilateral" may rest on a left and a right."""
        sides = claim.context.get("side", NOTHING)
        facts = [
            fact
            for fact in self._by_name.get(claim.condition, [])[:_MOST_COMPARED]
            if _agrees(claim, fact) and (not sides or sides & fact.context.get("side", NOTHING))
        ]
        found = {side for fact in facts for side in fact.context.get("side", NOTHING)}
        return facts if sides <= found else []

    def _embellishments(self, claim: Mention, facts: list[Fact], sentence: Sentence) -> list[Token]:
        def supported(token: Token) -> bool:
            held = [token.value in fact.context.get(token.kind, NOTHING) for fact in facts]
            if token.kind != "grade":
                return any(held)
            # One end of "small to moderate" or "once large, now small" is not the whole.
            return all(held) and all(
                f.mention.detail("grade") <= claim.detail("grade") for f in facts
            )

        return [
            token
            for at in claim.clauses
            for token in sentence.clauses[at].tokens
            if token.kind in _DELETABLE and not supported(token)
        ]

    def _describes_truly(self, clause: Clause, at: int, ruling: Ruling) -> bool:
        """Every particular in the clause comes from the sentences that support it."""
        sources = [fact for claim, facts in ruling.claims if at in claim.clauses for fact in facts]
        used = {(t.kind, t.value) for f in sources for c in f.sentence.clauses for t in c.tokens}
        if any(
            t.kind in ("number", "unknown", "denied") and t[:2] not in used for t in clause.tokens
        ):
            return False
        sides = {side for fact in sources for side in fact.context.get("side", NOTHING)}
        if not details_of(clause.tokens).get("side", NOTHING) <= sides:
            return False
        if clause.normal or "not" in clause.kinds:
            return any(kind in ("normal", "not") for kind, _ in used)
        # An adjective can be deleted before its noun; elsewhere the clause would be left broken.
        heads = [claim.start for claim, _ in ruling.claims if claim.clause == at]
        return all(
            token.start < max(heads, default=-1) and "verb" not in clause.kinds
            for token in ruling.deleted
            if clause.start <= token.start < clause.end
        )


def _agrees(claim: Mention, fact: Fact) -> bool:
    if fact.earlier or fact.sentence.clauses[fact.mention.clause].frame:
        return False  # Out of its own sentence it would say too much.
    if claim.status != fact.mention.status and (claim.status == "present" or fact.serious):
        return False
    if "borderline" in fact.mention.detail("grade") and "borderline" not in claim.detail("grade"):
        return False
    if (
        fact.key.endswith("settled")
        and fact.mention.condition != "nodule"
        and "old" not in claim.detail("change")
    ):
        return False
    for kind in ("level", "size", "zone"):
        if not claim.detail(kind) <= fact.context.get(kind, NOTHING):
            return False
    places, there = claim.detail("place"), places_of(fact)
    elsewhere = {REGION_OF[place] for place in fact.context.get("place", NOTHING)} - {"any"}
    implied = (
        BROAD
        if not elsewhere or "chest" in elsewhere
        else BROAD - {"chest", "lung", "pleura", "heart"}
    )
    return places - implied <= there


def _stutters(clause: Clause) -> bool:
    """A model that loses its way repeats itself, or leaves a phrase hanging."""
    said = [
        token[:2] for token in clause.tokens if token.kind in ("finding", "wrong", "no", "normal")
    ]
    said += [
        token[:2] for token in clause.tokens if token.kind == "change" and token.value != "acute"
    ]
    kinds = [token.kind for token in clause.tokens]
    if kinds[:2] == ["no", "preposition"] or clause.tokens[0].value in ("this", "these", "it"):
        return True  # Its subject is missing.
    last = clause.tokens[-1]
    hanging = last.kind in ("preposition", "article", "no") or last[:2] == ("change", "acute")
    return (
        len(set(said)) < len(said)
        or (hanging and clause.status in ASSERTED)
        or len(clause.tokens) > 30
    )
