"""Cuts a sentence into clauses: the text between two joining words or marks."""

from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from .tokens import Token

# hypothetical: advice, or a thing to look for. It asserts nothing.
Status = Literal["present", "uncertain", "absent", "resolved", "historical", "hypothetical"]
ASSERTED = ("present", "uncertain")

SHOWS = frozenset(
    {"show", "showing", "showed", "reveal", "revealed"}
    | {"demonstrate", "demonstrating", "demonstrated"}
)

_JOINERS = frozenset({"comma", "join", "with", "break", "colon", "since", "which"})
_OPENERS = frozenset({"no", "there", "means", "maybe", "gone", "history", "advice"})
CONTENT = frozenset({"finding", "unknown", "normal", "wrong", "place"})
_PHRASE_ENDS = _JOINERS | _OPENERS | {"verb", "preposition"}
_TRANSITIVE = frozenset(
    {"compression", "invasion", "effac", "obstruct", "occlu", "impinge", "malposition", "absence"}
)
_TRACES = frozenset({"evidence", "recurrence", "visualization", "reaccumulation", "finding"})
_AFTER_A_PLACE = _JOINERS | {"doubt", "none", "resolved"}
_PAST = frozenset({"was", "were", "showed", "revealed"})
_PRESENT = frozenset({"is", "are", "has", "have", "also", "than", "as", "now", "compared", "since"})
_LONGEST_PHRASE = 12


@dataclass(slots=True, repr=False)
class Clause:
    joiner: str  # What ties it to the clause before: "comma", "and", "with", "means", ...
    link: str = ""  # The word that sets it against the clause before: "but", "except", ...
    tokens: list[Token] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)
    status: Status = "present"
    normal: bool = False  # It calls something normal.
    leans_back: bool = False  # Its predicate also serves the listed items before it.
    frame: range = range(0)  # The clauses without which it would mean something else.

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end

    @property
    def is_predicate(self) -> bool:
        """It has left its subject in an earlier clause: "...but lies in the azygos vein"."""
        return self.tokens[0].kind == "verb"

    def values(self, kind: str) -> list[str]:
        return [token.value for token in self.tokens if token.kind == kind]


def tells_of_earlier(clauses: list[Clause], at: int) -> bool:
    """ "The prior CT showed a mass" says nothing of today, unlike "it was also seen before"."""
    clause = clauses[at]
    values = {token.value for token in clause.tokens}
    if values.isdisjoint(_PAST) or values & _PRESENT or clause.kinds & {"change", "not"}:
        return False
    if "before" in clause.kinds or not at:
        return "before" in clause.kinds
    # "On the prior film, from May, there was..."; "the prior film, which showed..."
    aside = at > 1 and clauses[at - 1].kinds.isdisjoint(("before", "verb", "finding"))
    lead = clauses[at - 1 - aside]
    dates = clause.joiner == "which" or lead.tokens[0].value in ("on", "in", "previously")
    return dates and "before" in lead.kinds and "comparison" not in lead.values("before")


def cut_clauses(tokens: list[Token]) -> list[Clause]:
    clauses = [Clause("break")]
    for at, token in enumerate(tokens):
        clause, kind = clauses[-1], token.kind
        if kind in _JOINERS:
            if _is_aside(tokens, at):
                continue
            joiner = token.value if kind == "join" else kind
            if clause.tokens:
                clauses.append(Clause(joiner))
            elif clause.joiner != "break":
                clause.joiner = joiner
            elif kind == "which" and clause.link:
                clause.tokens.append(token._replace(kind="filler", value="one"))  # "Except that of"
            if kind == "break":
                clauses[-1].link = token.value
            continue
        if kind == "there" and all(each.kind in _AFTER_A_PLACE for each in tokens[at + 1 : at + 2]):
            continue  # "Emboli there cannot be excluded."
        joiner = _opens_clause(clause, token) if clause.tokens else ""
        if kind == "article" and _escapes_cue(clause, tokens[at : at + _LONGEST_PHRASE]):
            joiner = "break"
        if joiner:
            clause = Clause(joiner)
            clauses.append(clause)
        clause.tokens.append(token)
        clause.kinds.add(kind)
    return [clause for clause in clauses if clause.tokens]


def _is_aside(tokens: list[Token], at: int) -> bool:
    """Whether this is part of the ", however," that parts a subject from its verb."""
    for start in range(max(at - 2, 0), min(at + 1, len(tokens) - 3)):
        if tokens[start + 1].value == "however":
            return tokens[start + 2].kind == "comma" and tokens[start + 3].kind == "verb"
    return False


def _escapes_cue(clause: Clause, following: list[Token]) -> bool:
    """Whether a noun phrase names a finding that the clause's cue doesn't govern.

    In "no bleeding within the mass" there is a mass; in "no sign of the mass" there is none.
    In "after removal of the drain a pneumothorax is seen" only the drain has gone.
    """
    if clause.kinds.isdisjoint(("no", "not", "gone", "resolved", "history")):
        return False
    phrase = list(takewhile(lambda token: token.kind not in _PHRASE_ENDS, following))
    if any(token[:2] == ("filler", "one") for token in phrase[-1:]):
        return "finding" in clause.kinds  # "No mass beyond the one in the apex"
    if not any(token.kind == "finding" for token in phrase):
        return False
    last = clause.tokens[-1]
    if clause.kinds.isdisjoint(("no", "not")):
        return not clause.kinds.isdisjoint(CONTENT) and last.value not in ("of", "is")
    if last.kind == "preposition":
        has_object = len(clause.tokens) > 2 and clause.tokens[-2].value not in _TRACES
    else:
        has_object = not clause.kinds.isdisjoint(("finding", "unknown"))
    known = any(token.kind == "side" or token.value == "stable" for token in phrase)
    return has_object and (known or phrase[0].value == "the")


def _opens_clause(clause: Clause, token: Token) -> str:
    """The joiner of a clause that starts with no mark before it, or ""."""
    kind, last = token.kind, clause.tokens[-1]
    if kind == "means" and "expected" in clause.kinds:
        return "means"  # "...does not enhance consistent with infarction"
    if kind in _OPENERS:
        if clause.kinds.isdisjoint(CONTENT) or token.value == "?":
            return ""
        if kind in ("means", "maybe"):
            if token.value == "either" and last.kind == "preposition":
                return ""  # "No fluid on either side"
            return "means" if "finding" in clause.kinds or "wrong" in clause.kinds else ""
        return "break" if kind == "there" else "but"
    if token.value in SHOWS and kind != "seen" and {"gone", "finding"} <= clause.kinds:
        return "break"  # "A film after removal of the drain shows..."
    if token.value == "the" and last.kind == "finding" and last.value not in _TRANSITIVE:
        return "but"  # "Apart from a nodule the lungs are clear."
    particular = kind in ("grade", "size") and token.value != "severe"
    if particular and last.kind == "finding" and "no" in clause.kinds:
        return "comma"
    # "A mass without calcification is seen in the left lung" returns to the mass.
    if kind in ("verb", "preposition") and last.kind == "finding":
        return "resume" if clause.tokens[0].value == "without" else ""
    return ""
