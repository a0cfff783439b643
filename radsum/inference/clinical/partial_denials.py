"""Finds the denials that leave a finding standing, and frames each so that it is quoted whole."""

from itertools import takewhile

from .clauses import ASSERTED, Clause
from .tokens import Token

_EXCEPTIONS = frozenset({"except", "apart", "aside", "other", "beside", "with", "save", "but"})
_WHERE = frozenset({"side", "zone", "place", "size", "level"})
_DENIALS = frozenset({"no", "not", "none", "resolved"})
_BEING_THERE = frozenset({"recurred", "new", "persist", "remain", "stable"})
_ADVERBS = frozenset({"now", "still", "today", "only", "much", "very", "somewhat", "side"})
_MOST_CLAUSES_BACK = 30  # Keeps the time linear in a sentence's length.


def read_partial_denials(clauses: list[Clause]) -> None:
    opened = None  # Where the denial in force began.
    for at, clause in enumerate(clauses):
        if opened is not None:
            opened = max(opened, at - _MOST_CLAUSES_BACK)
        if opened is not None and _is_exception(clauses, opened, at):
            _carry_over(clauses, opened, at)
        elif opened is not None and clause.joiner in ("or", "which") and _tells_course(clause):
            _take_as_given(clauses, opened, at)
        elif clause.status not in ("absent", "resolved"):
            opened = None
        elif opened is None or (clause.joiner != "colon" and not clause.kinds.isdisjoint(_DENIALS)):
            opened = at


def _is_exception(clauses: list[Clause], opened: int, at: int) -> bool:
    """ "No nodules except in the apex"; "it has resolved on the right but persists on the left"."""
    clause = clauses[at]
    kinds, sides = clause.kinds, set(clause.values("side"))
    unresolved = clauses[opened].status == "resolved" and "not" in kinds and "seen" not in kinds
    if not (clause.status in ASSERTED or unresolved) or clause.normal:
        return False
    if not kinds.isdisjoint(("finding", "before")):
        return False
    subject = list(takewhile(lambda token: token.kind != "preposition", clause.tokens))
    stands_in = "one" in clause.values("filler")
    graded = not kinds.isdisjoint(("grade", "size"))
    if stands_in and (graded or (subject and subject[0].value == "the")):
        return True  # "No large effusion, though a small one is possible"
    if graded and kinds.isdisjoint(("place", "unknown")) and "it" in clause.values("article"):
        return True  # "There was no effusion. Today it is large."
    if kinds.isdisjoint(_WHERE):
        return False
    if not stands_in and any(_is_noun(token) for token in subject):
        # "Except the left apex" names no new subject, but "but the left apex is excluded" does.
        return clause.link in _EXCEPTIONS and kinds.isdisjoint(("verb", "seen", "unknown", "wrong"))
    denied_sides = {side for each in clauses[opened:at] for side in each.values("side")}
    differs = stands_in or graded or not kinds.isdisjoint(("verb", "change", "quality", "seen"))
    return clause.link in _EXCEPTIONS or bool(denied_sides and sides - denied_sides and differs)


def _is_noun(token: Token) -> bool:
    adverb = token.value in _ADVERBS or token.value.endswith("ly")
    return token.kind in ("place", "unknown") or (token.kind == "filler" and not adverb)


def _carry_over(clauses: list[Clause], opened: int, at: int) -> None:
    denied = [token for each in clauses[opened:at] for token in each.tokens]
    names = [token for token in denied if token.kind == "finding"] or [
        token for token in denied if token.kind == "unknown"
    ]
    if names:
        clause = clauses[at]
        first = clause.tokens[0]
        clause.tokens.insert(1, names[-1]._replace(start=first.start, end=first.end))
        clause.kinds.add(names[-1].kind)
        clause.frame = range(opened, at + 1)
        clause.status = "uncertain" if clause.status == "uncertain" else "present"


def _tells_course(clause: Clause) -> bool:
    """In "no evidence that the abscess has drained" only the draining is denied."""
    subject = list(takewhile(lambda token: token.kind != "verb", clause.tokens))
    predicate = clause.tokens[len(subject) :]
    return (
        len(predicate) > 1
        and clause.tokens[0].kind == "article"
        and not any(token.kind == "seen" or token.value in _BEING_THERE for token in predicate)
    )


def _take_as_given(clauses: list[Clause], opened: int, at: int) -> None:
    if clauses[opened].status != "absent":
        return
    for clause in clauses[opened : at + 1]:
        before = list(takewhile(lambda token: token.kind != "finding", clause.tokens))
        if "finding" in clause.kinds and any(token.value in ("the", "this") for token in before):
            clause.status, clause.frame = "present", range(opened, at + 1)
