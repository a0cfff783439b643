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
# Said of what is there, so they end a denied list: "No pneumothorax, small left effusion".
_SPECIFIC = frozenset({"side", "size", "mild", "moderate", "stable", "better", "a", "there"})
_OWN_STATEMENT = _SPECIFIC | {"zone", "level", "worse", "old", "normal", "resolved", "denial"}
# These end it too, unless an "or" closes it: "No pneumothorax, large effusion or edema".
_DESCRIBED = VERBS | {"grade", "change", "hedge", "number", "in", "seen", "patchy", "multiple"}


class Phrase(NamedTuple):
    opener: str  # The value of the joiner or break before it.
    terms: Sequence[Term]
    tags: frozenset[str]
    opens_clause: bool
    after_comma: bool


def tags(terms: Sequence[Term]) -> frozenset[str]:
    found = {term.kind for term in terms}
    return frozenset(found.union(term.value for term in terms if term.kind != "unknown"))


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
    just_before = tags(phrase.terms[max(index - 2, 0) : index])
    return "earlier" in after or not just_before.isdisjoint(("earlier", "not"))


def _scope(phrases: Sequence[Phrase], at: int, index: int) -> list[Term]:
    phrase = phrases[at]
    cue = phrase.terms[index]
    direction = DIRECTIONS[cue.kind, cue.value]
    before, after = tags(phrase.terms[:index]), tags(phrase.terms[index + 1 :])
    is_last = at + 1 == len(phrases) or phrases[at + 1].opener != "or"
    if cue.value == "no" and is_last and after.isdisjoint(_SUBJECTS | {"quality", "change"}):
        # An answer on a form: "Pneumothorax: no".
        is_answer = phrase.opener == "colon" or (not after and at + 1 == len(phrases))
        direction = "backward" if is_answer else direction
    elif direction == "either":
        leads = after & _THINGS and "finding" not in before and before.isdisjoint(("the", "in"))
        direction = "forward" if leads else "backward"
    if direction == "none":
        return []
    reached = list((_forward if direction == "forward" else _backward)(phrases, at, index))
    if cue.value in ("removal", "removed"):  # Of anything but a device, a part may be left.
        return [term for term in reached if FINDINGS.get(term.value, {}).get("tier") == "device"]
    if cue.kind == "hypothetical" and tags(reached) & {"side", "size"}:
        return []  # "Evaluate for growth of the 8 mm nodule"
    return reached


def _forward(phrases: Sequence[Phrase], at: int, index: int) -> Iterator[Term]:
    cue = phrases[at].terms[index]
    item = phrases[at].terms[index + 1 :]
    following = phrases[at + 1 : at + _LONGEST_LIST]
    if cue.kind == "history" and not item and following and following[0].opener == "colon":
        item, following = following[0].terms, following[1:]
    for ahead in range(len(following) + 1):
        reached, is_open = _within(item)
        yield from reached
        if not is_open or not _continues(tags(item), following[ahead:]):
            return
        item = following[ahead].terms


def _within(item: Sequence[Term]) -> tuple[list[Term], bool]:
    """The terms of one list item that a cue governs, and whether the list can go on."""
    reached: list[Term] = []
    named = found = taken_as_given = False
    previous = Term("", "", 0, 0)
    for term in item:
        is_article = term.kind == "filler" and term.value in ("a", "the", "there")
        is_verb = term.value in VERBS and previous.value != "which"
        after_preposition = previous.value in ("in", "of")
        if term.kind in ("denial", "resolved") or (
            named and (is_verb or (is_article and not after_preposition))
        ):
            return reached, False
        if term.value == "suggest":
            taken_as_given = False
        elif (
            (named and is_article)  # "No bleeding within the mass"
            or (found and not _SPECIFIC.isdisjoint(term[:2]))
            or (previous.value in ("worse", "better", "increased") and term.value in ("in", "of"))
        ):
            taken_as_given = True
        if not taken_as_given:
            reached.append(term)
        named |= term.kind in _SUBJECTS or (term.kind != "filler" and term.value == "complete")
        found |= term.kind == "finding"
        previous = term
    return reached, True


def _continues(item: frozenset[str], following: Sequence[Phrase]) -> bool:
    """Whether the next phrase is another item of the same list."""
    if not following or following[0].opens_clause:
        return False
    phrase = following[0]
    if phrase.opener in ("or", "versus"):
        return "cannot be excluded" not in phrase.tags
    if phrase.tags & _OWN_STATEMENT or phrase.terms[0].value == "the":
        return False
    if phrase.opener == "means":  # "No opacity consistent with pneumonia"
        return not phrase.after_comma
    if phrase.opener == "with":  # "No lesion with restricted diffusion"
        return not phrase.after_comma and "lesion" in item
    if phrase.tags.isdisjoint(_DESCRIBED):
        return True
    for each, after in pairwise(following):
        if each.tags & VERBS or each.terms[0].kind == "hedge" or after.opener != "comma":
            return after.opener == "or" and each.tags.isdisjoint(VERBS | {"probable", "possible"})
    return False


def _backward(phrases: Sequence[Phrase], at: int, index: int) -> Iterator[Term]:
    phrase = phrases[at]
    cue, subject = phrase.terms[index], list(phrase.terms[:index])
    after = tags(phrase.terms[index + 1 :])
    # "A nodule that is not seen on the lateral view" is there all the same.
    if cue.kind == "denial" and (
        after & {"finding", "other view"} or "which" in tags(subject[-3:])
    ):
        return
    is_plural = "are" in phrase.tags
    if at and tags(subject).isdisjoint(_SUBJECTS):  # "Effusion: none", "effusion, now resolved"
        is_plural = phrase.opener == "colon"
        if not is_plural and (phrase.opener != "comma" or phrase.tags & {"side", "zone", "level"}):
            return
        at -= 1
        subject = list(phrases[at].terms)
    while subject and subject[-1].kind in ("filler", "hedge"):
        subject.pop()
    in_list = False
    for earlier in range(at - 1, at - _LONGEST_LIST, -1):
        reached, is_whole = _within(subject)
        if not is_whole:
            return
        yield from reached
        opener = phrases[earlier + 1].opener
        if earlier < 0 or phrases[earlier].tags & (VERBS | {"seen"}):
            return
        is_bare = phrases[earlier].tags.isdisjoint(_OWN_STATEMENT | _DESCRIBED)
        if not {"or": True, "and": is_plural, "comma": in_list and is_bare}.get(opener):
            return
        subject, in_list = list(phrases[earlier].terms), True
