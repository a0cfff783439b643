"""Cuts a sentence into clauses and decides what each one asserts.

A clause is the text between two joining words or marks, so it is often one item of a list. A cue
("no", "may", "has resolved", "are normal") governs its own clause and spreads along the list.
"""

from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from .tokens import Token

# hypothetical: advice, or a thing to look for. It asserts nothing.
Status = Literal["present", "uncertain", "absent", "resolved", "historical", "hypothetical"]
ASSERTED = ("present", "uncertain")

_JOINERS = frozenset({"comma", "join", "with", "break", "colon", "since", "which"})
_OPENERS = frozenset({"no", "there", "means", "maybe", "gone", "history", "advice"})
_CONTENT = frozenset({"finding", "unknown", "normal", "wrong", "place"})
_LISTS = frozenset({"comma", "and", "or", "versus"})
_FORWARD: dict[str, Status] = {
    "no": "absent",
    "gone": "resolved",
    "history": "historical",
    "advice": "hypothetical",
    "maybe": "uncertain",
}
_BACKWARD: dict[str, Status] = {"none": "absent", "resolved": "resolved", "doubt": "uncertain"}
_PHRASE_ENDS = _JOINERS | _OPENERS | {"verb", "preposition"}
_TRACES = frozenset({"evidence", "recurrence", "visualization", "reaccumulation"})
_SHOWS = frozenset({"show", "demonstrate", "reveal", "the", "this"})
_PARTICULARS = frozenset({"side", "size", "grade", "level"})


@dataclass(slots=True, repr=False)
class Clause:
    joiner: str  # What ties it to the clause before: "comma", "and", "with", "means", ...
    tokens: list[Token] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)
    status: Status = "present"
    normal: bool = False  # It calls something normal.
    leans_back: bool = False  # Its predicate also serves the listed items before it.

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end

    def values(self, kind: str) -> list[str]:
        return [token.value for token in self.tokens if token.kind == kind]


def read_clauses(tokens: list[Token]) -> list[Clause]:
    clauses = _cut(tokens)
    for clause in clauses:
        _read_own_cues(clause)
    closers = _list_closers(clauses)
    for at in range(1, len(clauses)):
        _spread_forward(clauses[at - 1], clauses[at], closers[at])
    for at in range(len(clauses) - 1, 0, -1):
        _spread_back(clauses[at - 1], clauses[at], closers[at])
    return clauses


def _cut(tokens: list[Token]) -> list[Clause]:
    clauses = [Clause("break")]
    for at, token in enumerate(tokens):
        clause, kind = clauses[-1], token.kind
        if kind in _JOINERS:
            joiner = token.value if kind == "join" else kind
            if clause.tokens:
                clauses.append(Clause(joiner))
            elif clause.joiner != "break":
                clause.joiner = joiner
            continue
        joiner = _opens_clause(clause, token) if clause.tokens else ""
        if token.value == "the" and "no" in clause.kinds and _is_presupposed(tokens, at):
            joiner = "break"
        if joiner:
            clause = Clause(joiner)
            clauses.append(clause)
        clause.tokens.append(token)
        clause.kinds.add(kind)
    return [clause for clause in clauses if clause.tokens]


def _is_presupposed(tokens: list[Token], at: int) -> bool:
    """In "no bleeding within the mass" there is a mass; in "no sign of the mass" there is none."""
    if at < 3 or tokens[at - 1].kind != "preposition" or tokens[at - 2].value in _TRACES:
        return False
    phrase = takewhile(lambda token: token.kind not in _PHRASE_ENDS, tokens[at : at + 12])
    return any(token.kind == "finding" for token in phrase)


def _opens_clause(clause: Clause, token: Token) -> str:
    """The joiner of a clause that starts with no mark before it, or ""."""
    kind, last = token.kind, clause.tokens[-1]
    if kind in _OPENERS:
        if clause.kinds.isdisjoint(_CONTENT) or token.value == "?":
            return ""
        if kind in ("means", "maybe"):
            return "means" if "finding" in clause.kinds or "wrong" in clause.kinds else ""
        return "break" if kind == "there" else "but"
    particular = kind in ("grade", "size") and token.value != "severe"
    if particular and last.kind == "finding" and "no" in clause.kinds:
        return "comma"
    # "A mass without calcification is seen in the left lung" returns to the mass.
    if kind in ("verb", "preposition") and last.kind == "finding":
        return "resume" if clause.tokens[0].value == "without" else ""
    return ""


def _read_own_cues(clause: Clause) -> None:
    kinds = clause.kinds
    named = False  # Whether a subject has come yet.
    for at, token in enumerate(clause.tokens):
        kind = token.kind
        if kind in _CONTENT and kind != "normal":
            named = True
        elif kind in _FORWARD:
            if clause.status == "present" or (kind == "advice" and clause.status == "uncertain"):
                clause.status = _FORWARD[kind]
            clause.leans_back |= kind == "no" and len(clause.tokens) == 1
        elif kind in _BACKWARD and clause.status in ASSERTED:
            clause.status = _BACKWARD[kind]
            clause.leans_back = named or kinds.isdisjoint(_CONTENT)
        elif kind == "not" and clause.status in ASSERTED:
            _read_not(clause, at)
        elif kind == "normal":
            clause.normal = True
            clause.leans_back |= named or "verb" in kinds or len(clause.tokens) == 1
    if "expected" in kinds or clause.normal or "none" in kinds:
        _read_absence(clause)
    if clause.status == "hypothetical" and "finding" in kinds:
        # "Follow-up shows a pneumothorax" and "recommend CT of the mass" both take it as given.
        before = takewhile(lambda token: token.kind != "finding", clause.tokens)
        if "size" in kinds or any(token.value in _SHOWS for token in before):
            clause.status = "present"


def _read_not(clause: Clause, at: int) -> None:
    rest = clause.tokens[at + 1 :]
    elsewhere = any(token.kind == "before" or token.value in ("lateral", "frontal") for token in rest)
    if elsewhere or any(token.kind == "finding" for token in clause.tokens[:at]) and not any(
        token.kind == "seen" for token in rest
    ):
        # "Not seen on the prior study" and "the mass does not cross the fissure" deny no mass.
        clause.tokens[at + 1 :] = [
            token._replace(kind="denied") if token.kind in ("finding", "unknown") else token
            for token in rest
        ]
        return
    clause.status = "absent"
    clause.leans_back = at > 0 and clause.joiner != "which" and "seen" in clause.kinds


def _read_absence(clause: Clause) -> None:
    """Denying what should be there ("no flow", "not patent", "absent kidney") is a finding."""
    if clause.status not in ("absent", "resolved") or "finding" in clause.kinds:
        return
    for at, token in enumerate(clause.tokens):
        denied_normal = token.kind == "normal" and any(
            before.kind in ("not", "resolved") for before in clause.tokens[max(at - 2, 0) : at]
        )
        missing_organ = token.kind == "none" and token.value == "absent" and "place" in clause.kinds
        if denied_normal or missing_organ or (token.kind == "expected" and "wrong" not in clause.kinds):
            clause.tokens[at] = token._replace(kind="finding", value="absence")
            clause.kinds.add("finding")
            clause.status, clause.normal, clause.leans_back = "present", False, False
            return


def _list_closers(clauses: list[Clause]) -> list[str]:
    """For each clause, the conjunction that ends the run of commas it is in, or ""."""
    closers = [""] * (len(clauses) + 1)
    for at in range(len(clauses) - 1, -1, -1):
        clause = clauses[at]
        if clause.joiner == "comma":
            closers[at] = closers[at + 1]
        elif clause.joiner in _LISTS and clause.kinds.isdisjoint(("no", "there")):
            closers[at] = clause.joiner
        if "no" in clause.kinds:
            closers[at] = ""
    return closers


def _stands_alone(clause: Clause) -> bool:
    """Whether it has a subject and a predicate of its own, beyond "is seen"."""
    if clause.tokens[0].kind == "there":
        return True
    return "verb" in clause.kinds and (
        clause.tokens[0].kind == "article" or "seen" not in clause.kinds
    )


def _is_particular(clause: Clause) -> bool:
    """Denials are general; a side, size or course marks something that is there."""
    return (
        not clause.kinds.isdisjoint(_PARTICULARS)
        or clause.tokens[0].kind == "article"
        or any(change not in ("acute", "new") for change in clause.values("change"))
    )


def _spread_forward(before: Clause, clause: Clause, closer: str) -> None:
    joiner = clause.joiner
    if joiner in ("means", "which") or (joiner in _LISTS and clause.tokens[0].kind == "means"):
        if before.status not in ASSERTED and clause.status in ASSERTED and not before.leans_back:
            clause.status = before.status
        elif before.status == "uncertain" and clause.status == "present":
            clause.status = "uncertain"
        return
    if joiner not in _LISTS or clause.status not in ASSERTED:
        if joiner == "colon" and before.status in ("absent", "historical"):
            clause.status = before.status
        return
    if joiner in ("or", "versus") and before.status in ASSERTED and "finding" in clause.kinds:
        clause.status = "uncertain"
        if "finding" in before.kinds:
            before.status = "uncertain"
    if before.normal and not clause.normal and not before.leans_back:
        clause.normal = clause.kinds.isdisjoint(("verb", "finding", "grade", "size", "change"))
    if before.status == "present" or before.leans_back or clause.normal and joiner != "or":
        return
    if joiner != "or":
        finished = "seen" in before.kinds and before.tokens[-1].kind == "seen"
        if _stands_alone(clause) or (finished and closer != "or"):
            return
        if closer != "or" and _is_particular(clause) and not _shares_cue(before, clause):
            return
    if clause.status == "present" or before.status != "uncertain":
        clause.status = before.status


def _shares_cue(before: Clause, clause: Clause) -> bool:
    """In "removal of the tube and the left catheter" both were removed."""
    return before.status == "resolved" and clause.joiner == "and" and clause.kinds.isdisjoint(
        ("change", "grade", "size", "seen")
    ) and bool({"tube", "catheter"} & set(clause.values("finding")))


def _has_predicate(clause: Clause) -> bool:
    return "verb" in clause.kinds or ("seen" in clause.kinds and "before" not in clause.kinds)


def _spread_back(before: Clause, clause: Clause, closer: str) -> None:
    if before.status not in ASSERTED or before.normal:
        return
    if clause.joiner == "colon":
        # A heading asserts nothing of its own: "Pneumothorax: none."
        if (clause.status == "absent" or clause.normal) and not (
            "finding" in before.kinds and _is_particular(before)
        ):
            before.status, before.leans_back = "absent", True
        return
    if clause.tokens[0].value in ("may", "might", "maybe") and "seen" in clause.kinds:
        # "A pneumothorax may be present"; "fractures may not be visible".
        if clause.kinds.isdisjoint(("finding", "unknown")):
            hedged = clause.status == "uncertain" or _is_particular(before)
            before.status = "uncertain" if hedged else clause.status
        return
    if not clause.leans_back:
        return
    subjectless = clause.kinds.isdisjoint(("finding", "unknown", "place", "wrong"))
    if subjectless and clause.joiner in ("which", "comma", "means", "but") and not clause.normal:
        if clause.status != "absent" or clause.joiner != "but":
            before.status = clause.status
        return
    if clause.joiner not in _LISTS or not closer or _has_predicate(before):
        return
    if clause.normal:
        before.normal = before.leans_back = before.kinds.isdisjoint(("finding", "grade", "size"))
    elif before.status == "present" or closer == "or":
        singular_verb = closer == "and" and clause.tokens[0].kind == "article" and (
            before.tokens[0].kind != "article"
        )
        if not singular_verb and not {"new", "worse"} & set(before.values("change")):
            before.status, before.leans_back = clause.status, True
