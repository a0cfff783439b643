"""Spreads a cue ("no", "may", "has resolved", "are normal") along the list that it governs."""

from .anatomy import BROAD
from .clauses import ASSERTED, Clause

_LISTS = frozenset({"comma", "and", "or", "versus"})
_BACKGROUND = frozenset({"history", "indication", "reason"})
_PARTICULARS = frozenset({"side", "size", "grade", "level"})


def spread_cues(clauses: list[Clause]) -> None:
    closers = _list_closers(clauses)
    for at in range(1, len(clauses)):
        clause = clauses[at]
        _spread_forward(clauses[at - 1], clause, closers[at])
        if clause.joiner == "resume" and at > 1 and clauses[at - 2].normal:
            clause.normal = True  # "Patent, without stenosis by NASCET criteria"
    if _is_splice(clauses):
        clauses[1].status, clauses[1].frame = "uncertain", range(2)
    for at in range(len(clauses) - 1, 0, -1):
        _spread_back(clauses[at - 1], clauses[at], closers[at])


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
    if joiner == "colon" and any(token.value in _BACKGROUND for token in before.tokens[:2]):
        before.status = "historical"
    if joiner in ("means", "which") or (joiner in _LISTS and clause.tokens[0].kind == "means"):
        if before.status not in ASSERTED and clause.status in ASSERTED and not before.leans_back:
            clause.status = before.status
        elif before.status == "uncertain" and clause.status == "present":
            clause.status = "uncertain"
        return
    if joiner not in _LISTS or clause.status not in ASSERTED:
        new_section = before.tokens[-1].value in ("finding", "impression")
        if joiner == "colon" and before.status in ("absent", "historical") and not new_section:
            clause.status = before.status
        return
    if joiner in ("or", "versus") and before.status in ASSERTED and "finding" in clause.kinds:
        clause.status = "uncertain"
        if "finding" in before.kinds:
            before.status = "uncertain"
    if (
        before.normal
        and not clause.normal
        and (not before.leans_back or _lists_traits(before, clause))
    ):
        clause.normal = clause.kinds.isdisjoint(("verb", "finding", "grade", "size", "change"))
    if before.status == "present" or before.leans_back or (clause.normal and joiner != "or"):
        return
    if joiner != "or":
        finished = "seen" in before.kinds and before.tokens[-1].kind == "seen"
        if _stands_alone(clause) or (finished and closer != "or"):
            return
        if closer != "or" and _is_particular(clause) and not _shares_cue(before, clause):
            return
    if clause.status == "present" or before.status != "uncertain":
        clause.status = before.status


def _lists_traits(before: Clause, clause: Clause) -> bool:
    """ "It shows normal caliber and enhancement", "they are normal in height and hydration"."""
    ending = [token.kind for token in before.tokens[-3:-1]]
    is_noun = clause.tokens[-1].value.endswith(("tion", "ity", "ure", "ment", "ogy"))
    return ending == ["verb", "normal"] or (ending == ["normal", "preposition"] and is_noun)


def _is_splice(clauses: list[Clause]) -> bool:
    """ "No pneumothorax, edema is present" may be two statements, so it is quoted whole."""
    if len(clauses) != 2 or clauses[1].joiner != "comma":
        return False
    first, second = clauses
    if first.tokens[0].kind != "no" or second.status != "absent" or "finding" not in second.kinds:
        return False
    placed = "preposition" in second.kinds and not BROAD.issuperset(second.values("place"))
    # A denied list names findings, not organs: "no fracture, dislocated elbow".
    last = second.tokens[-1]
    stated = "verb" in second.kinds or last.value == "present" or last.kind == "place"
    return second.kinds.isdisjoint(("no", "not", "none")) and (placed or stated)


def _shares_cue(before: Clause, clause: Clause) -> bool:
    """In "removal of the tube and the left catheter" both were removed."""
    return (
        before.status == "resolved"
        and clause.joiner == "and"
        and clause.kinds.isdisjoint(("change", "grade", "size", "seen"))
        and bool({"tube", "catheter"} & set(clause.values("finding")))
    )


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
    if clause.tokens[0].value in ("may", "might", "maybe", "can") and clause.kinds & {
        "seen",
        "advice",
    }:
        # "A pneumothorax may be present"; "fractures may not be visible".
        if clause.kinds.isdisjoint(("finding", "unknown")):
            hedged = clause.status == "uncertain" or _is_particular(before)
            before.status = "uncertain" if hedged else clause.status
        return
    if not clause.leans_back or clause.tokens[0].value == "had":
        return
    subjectless = clause.kinds.isdisjoint(("finding", "unknown", "place", "wrong"))
    if subjectless and "side" in clause.kinds and before.values("side") != clause.values("side"):
        return  # "Moderate on the left, none on the right"
    if subjectless and clause.joiner in ("which", "comma", "means", "but") and not clause.normal:
        if clause.status != "absent" or clause.joiner != "but":
            before.status = clause.status
        return
    past = not {"was", "were"}.isdisjoint(before.values("verb"))
    if subjectless and past and clause.status == "resolved" and clause.is_predicate:
        before.status = "resolved"  # "The opacity was an artifact and is no longer seen."
        return
    if subjectless and clause.joiner == "and" and clause.status == "absent":
        return  # "The wall is thick, irregular and in places not visible."
    if clause.joiner not in _LISTS or not closer or _has_predicate(before):
        return
    if clause.normal:
        before.normal = before.leans_back = before.kinds.isdisjoint(("finding", "grade", "size"))
    elif before.status == "present" or closer == "or":
        singular_verb = (
            closer == "and"
            and clause.tokens[0].kind == "article"
            and (before.tokens[0].kind != "article")
        )
        if not singular_verb and not {"new", "worse"} & set(before.values("change")):
            before.status, before.leans_back = clause.status, True
