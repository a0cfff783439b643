"""How far each cue reaches, after NegEx and ConText. In doubt, a finding stays asserted."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from .lexicon import DIRECTIONS, FINDINGS
from .terms import Term

Status = Literal["present", "uncertain", "absent", "resolved", "historical", "hypothetical"]

# Where several cues reach a term, the last kind here wins.
_STATUS: dict[str, Status] = {
    "hypothetical": "hypothetical",
    "history": "historical",
    "hedge": "uncertain",
    "resolved": "resolved",
    "denial": "absent",
}
_RANK = {status: rank for rank, status in enumerate(_STATUS.values())}
_LONGEST_PHRASE, _LONGEST_LIST = 60, 20  # These keep the time linear.

# Sets of tags. A term's tags are its kind and its value.
VERBS = frozenset({"is", "are"})
_THINGS = frozenset({"finding", "unknown"})
_SUBJECTS = _THINGS | {"anatomy"}
_OPENERS = VERBS | {"a", "the", "there"}
_TRENDS = frozenset({"worse", "better", "increased", "decreased"})
# Said of what is there, so they end a denied list: "No pneumothorax, small left effusion".
_SPECIFIC = frozenset({"side", "size", "mild", "moderate", "stable", "better", "a", "there"})
_OWN_STATEMENT = _SPECIFIC | {
    "upper",
    "lower",
    "apex",
    "base",
    "old",
    "normal",
    "resolved",
    "denial",
}
# These end it too, unless an "or" closes it: "No pneumothorax, large effusion or edema".
_DESCRIBED = VERBS | {
    "grade",
    "change",
    "hedge",
    "level",
    "number",
    "in",
    "seen",
    "patchy",
    "multiple",
}


class Phrase(NamedTuple):
    opener: str  # The value of the joiner or break before it.
    terms: Sequence[Term]
    tags: frozenset[str]
    opens_clause: bool
    after_comma: bool


def tags(terms: Sequence[Term]) -> frozenset[str]:
    values = [value for kind, value, _, _ in terms if kind != "unknown"]
    return frozenset(values + [term.kind for term in terms])


def split_phrases(terms: Sequence[Term]) -> list[Phrase]:
    phrases = []
    opener, opens_clause, after_comma, start = "", True, False, 0
    for at, term in enumerate([*terms, Term("break", "", 0, 0)]):
        is_cut = term.kind in ("joiner", "break")
        if not is_cut and at - start < _LONGEST_PHRASE:
            continue
        if run := terms[start:at]:
            phrases.append(Phrase(opener, run, tags(run), opens_clause, after_comma))
            opens_clause = after_comma = False
        if not opens_clause or term.kind == "break":
            opener = term.value
        opens_clause |= term.kind != "joiner"
        after_comma |= term.value == "comma"
        start = at + is_cut
    return phrases


def statuses(phrases: Sequence[Phrase]) -> dict[Term, Status]:
    """The status of each term that a cue reaches. All others are present."""
    found: dict[Term, Status] = {}
    for at, phrase in enumerate(phrases):
        if phrase.tags.isdisjoint(_STATUS):
            continue
        for index, cue in enumerate(phrase.terms):
            if cue.kind in _STATUS and not _is_pseudo(phrase, index):
                status = _STATUS[cue.kind]
                for term in _scope(phrases, at, index):
                    found[term] = max(status, found.get(term, status), key=_RANK.__getitem__)
    for before, phrase in pairwise(phrases):
        if phrase.opener in ("or", "versus") and "finding" in before.tags & phrase.tags:
            # "Atelectasis or scar"
            for side in (reversed(before.terms), phrase.terms):
                found.setdefault(next(t for t in side if t.kind == "finding"), "uncertain")
    return found


def _is_pseudo(phrase: Phrase, index: int) -> bool:
    """Whether a denial or a resolution is itself denied, doubted, only advised, or of the past."""
    kind = phrase.terms[index].kind
    if kind not in ("denial", "resolved"):
        return False
    before, after = tags(phrase.terms[:index]), tags(phrase.terms[index + 1 :])
    if kind == "resolved":
        doubts = {"denial", "hedge", "partial", "hypothetical"}
        return bool(before & doubts or after & {"hypothetical", "recurred"})
    if phrase.terms[index].value == "not":  # "Cannot be separated from a mass"
        rest = (term.kind for term in phrase.terms[index + 1 :] if term.value != "is")
        if next(rest, "") == "unknown":
            return True
    near = tags(phrase.terms[max(index - 4, 0) : index])
    return "earlier" in after or "not" in near or "earlier" in tags(phrase.terms[index - 1 : index])


def _scope(phrases: Sequence[Phrase], at: int, index: int) -> list[Term]:
    cue = phrases[at].terms[index]
    direction = _direction(phrases, at, index)
    if direction == "none":
        return []
    reached = list((_forward if direction == "forward" else _backward)(phrases, at, index))
    if cue.value in ("removal", "removed"):  # Of anything but a device, a part may be left.
        return [term for term in reached if FINDINGS.get(term.value, {}).get("tier") == "device"]
    if cue.kind == "hypothetical" and tags(reached) & {"side", "size"}:
        return []  # "Evaluate for growth of the 8 mm nodule"
    return reached


def _direction(phrases: Sequence[Phrase], at: int, index: int) -> str:
    phrase = phrases[at]
    cue = phrase.terms[index]
    before, after = tags(phrase.terms[:index]), tags(phrase.terms[index + 1 :])
    next_opener = phrases[at + 1].opener if at + 1 < len(phrases) else None
    has_object = next_opener in ("or", "means") or after & (_SUBJECTS | {"quality", "change"})
    if cue.value == "no" and not has_object:
        is_answer = phrase.opener == "colon" or not (after or next_opener)  # "Pneumothorax: no"
        return "backward" if is_answer else "forward"
    if (direction := DIRECTIONS[cue.kind, cue.value]) != "either":
        return direction
    if cue.kind == "hedge":
        return (
            "forward"
            if after & _THINGS or next_opener == "means" or "quality" in after
            else "backward"
        )
    return "forward" if after & _THINGS and not before & {"finding", "the", "in"} else "backward"


def _forward(phrases: Sequence[Phrase], at: int, index: int) -> Iterator[Term]:
    cue = phrases[at].terms[index]
    item = phrases[at].terms[index + 1 :]
    following = phrases[at + 1 : at + _LONGEST_LIST]
    if cue.kind == "history" and not item and following and following[0].opener == "colon":
        item, following = following[0].terms, following[1:]
    while True:
        reached, is_open = _within(item)
        yield from reached
        if not (is_open and following and _continues(cue, tags(item), following)):
            return
        item, following = following[0].terms, following[1:]


def _within(item: Sequence[Term]) -> tuple[list[Term], bool]:
    """The terms of one list item that a cue governs, and whether the list can go on."""
    reached: list[Term] = []
    named = taken_as_given = False
    is_open, first_finding = True, None
    for previous, term in pairwise([Term("", "", 0, 0), *item]):
        if term.kind in ("denial", "resolved") or (term.kind == "normal" and first_finding):
            return reached[:first_finding], False  # Text without punctuation runs on.
        is_linked = previous.value in ("in", "of", "which")
        if term.value == "to suggest":
            named, taken_as_given, first_finding = False, False, None
        elif named and term.value in _OPENERS and not is_linked and previous.kind != "hedge":
            is_open, taken_as_given = False, True
        elif (
            (is_linked and term.value == "the")  # "No bleeding within the mass"
            or (first_finding and previous.kind != "hedge" and _SPECIFIC.intersection(term[:2]))
            or (previous.value in _TRENDS and term.value in ("in", "of"))
        ):
            taken_as_given = True
        if not taken_as_given:
            reached.append(term)
        named |= term.kind in _SUBJECTS
        if term.kind == "finding" and not first_finding:
            first_finding = len(reached)
    return reached, is_open


def _continues(cue: Term, item: frozenset[str], following: Sequence[Phrase]) -> bool:
    """Whether the next phrase is another item of the list that a cue governs."""
    phrase = following[0]
    if phrase.opens_clause or "cannot be excluded" in phrase.tags:
        return False
    if phrase.opener in ("or", "versus"):
        return True
    if phrase.opener == "means":  # "No opacity consistent with pneumonia", "may be due to edema"
        return not phrase.after_comma and (cue.value == "no" or cue.kind == "hedge")
    if phrase.tags & _OWN_STATEMENT or phrase.terms[0].value == "the":
        return False
    if phrase.opener == "with":  # "No lesion with restricted diffusion"
        return not phrase.after_comma and "lesion" in item
    is_bare = phrase.tags.isdisjoint(_DESCRIBED) and phrase.terms[-1].kind != "anatomy"
    is_adjective = cue.value != "not" and item & {"change", "quality"} and not item & _SUBJECTS
    if is_bare or is_adjective:  # "No acute, displaced fracture is seen"
        return True
    for each, after in pairwise(following):
        if each.tags & (VERBS | {"hedge"}):
            return False
        if after.opener != "comma":
            return after.opener == "or"
    return False


def _backward(phrases: Sequence[Phrase], at: int, index: int) -> Iterator[Term]:
    phrase = phrases[at]
    cue, subject = phrase.terms[index], list(phrase.terms[:index])
    # "A nodule that is not seen on the lateral view" is there, and so is "[x] yes [ ] no".
    if cue.kind == "denial" and (
        tags(phrase.terms[index + 1 :]) & {"finding", "other view"}
        or "which" in tags(subject[-3:])
        or "seen" in tags(subject[-1:])
    ):
        return
    is_plural = "are" in phrase.tags
    if at and tags(subject).isdisjoint(_SUBJECTS):  # "Effusion: none", "effusion, now resolved"
        is_plural = phrase.opener == "colon"
        if not is_plural and (phrase.opener != "comma" or phrase.tags & {"side", "in", "level"}):
            return
        at -= 1
        subject = list(phrases[at].terms)
    while subject and subject[-1].kind not in _SUBJECTS | {"side"}:
        subject.pop()
    in_list = False
    for earlier in range(at - 1, at - _LONGEST_LIST, -1):
        reached, is_whole = _within(subject)
        if not is_whole:
            return
        yield from reached
        if (
            earlier < 0
            or phrases[earlier].tags & VERBS
            or phrases[earlier].terms[-1].value == "seen"
        ):
            return
        is_bare = phrases[earlier].tags.isdisjoint(_OWN_STATEMENT | _DESCRIBED)
        joins = {"or": True, "and": is_plural, "comma": in_list and is_bare}
        if not joins.get(phrases[earlier + 1].opener):
            return
        subject, in_list = list(phrases[earlier].terms), True
