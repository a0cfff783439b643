"""The findings that a sentence mentions, each with its status and its own side, size and organ."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

from .lexicon import COMPOUNDS, FINDINGS, REGIONS, finding_record
from .scope import VERBS, Phrase, Status, split_phrases, statuses
from .sentences import split_sentences
from .terms import Term, cached, terms

Details = dict[str, frozenset[str]]  # The values of each kind of term.

_KINDS = ("side", "zone", "level", "size", "anatomy", "grade", "change", "quality")
_LOCATION = ("side", "zone", "level", "anatomy")
_NOTHING: frozenset[str] = frozenset()
_REASSURING = frozenset({"normal", "denial", "resolved"})
_MOST_DESCRIPTIONS, _LONGEST_PASSAGE = 12, 400


class Mention(NamedTuple):
    finding: str
    tier: str  # serious, acute, chronic, incidental or device
    status: Status
    start: int
    end: int
    sides: frozenset[str]
    zones: frozenset[str]
    levels: frozenset[str]
    sizes: frozenset[str]
    anatomy: frozenset[str]  # With the organ that the finding's name implies.
    grades: frozenset[str]
    changes: frozenset[str]
    qualities: frozenset[str]

    @property
    def asserted(self) -> bool:
        return self.status in ("present", "uncertain")


def regions(anatomy: Iterable[str]) -> set[str]:
    """Some of chest, head, neck, spine, abdomen, breast and limb. A vein or a bone is in none."""
    return {REGIONS[name] for name in anatomy} - {"any"}


def split_passages(text: str) -> list[tuple[int, int]]:
    """Sentences, but an answer ("Effusion? No.") or an ellipsis stays with the one before it."""
    spans: list[tuple[int, int]] = []
    for start, end in split_sentences(text):
        mark = text[spans[-1][1] - 1] if spans else ""
        if mark in _joins_after(text[start:end]) and end - spans[-1][0] < _LONGEST_PASSAGE:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


@cached
def _joins_after(sentence: str) -> tuple[str, ...]:
    kinds = {term.kind for term in terms(sentence)}
    if kinds & {"finding", "anatomy", "unknown"}:
        return ()
    return (".", "?") if "side" in kinds else ("?",)


@cached
def find_mentions(sentence: str) -> tuple[Mention, ...]:
    phrases = split_phrases(terms(sentence))
    status_of = statuses(phrases)
    mentions: list[Mention] = []
    heading: Details = {}
    context: Details = {}  # Where the latest statement was.
    for at, phrase in enumerate(phrases):
        if phrase.opener == "colon" and at:
            is_first = at < 4 and all(each.opener != "colon" for each in phrases[:at])
            named = phrases[0 if is_first else at - 1 : at]  # "Kidney, left:"
            if not any(each.tags & (VERBS | _REASSURING) for each in named):
                heading |= _location(_details(t for each in named for t in each.terms))
        if phrase.opens_clause and "hedge" not in phrase.tags:
            context = {}
        heads = _heads(phrase, heading)
        if not heads:
            is_denied = status_of.get(phrase.terms[0]) in ("absent", "resolved")
            if mentions and not is_denied and _takes_back(phrase, mentions[-1]):
                last = mentions[-1]
                head = Term("finding", last.finding, last.start, last.end)
                mentions += _mentions(head, "present", _details(phrase.terms), heading)
            if "anatomy" in phrase.tags:
                context = _location(_details(phrase.terms))
            continue
        shared = _details(t for each in _described_by(phrases, at) for t in each.terms)
        if _inherits(phrase, heads[0], shared):
            shared = context | shared
        context = _location(shared)
        for start, head in zip([0, *(head.end for head in heads)], heads, strict=False):
            own = shared | _leading(phrase, start, head) if len(heads) > 1 else shared
            status = status_of.get(head, "present")
            if status == "present" and _is_called_normal(head, phrase):
                status = "absent"
            mentions += _mentions(head, status, own, heading)
    return tuple(mentions)


def _details(found: Iterable[Term]) -> Details:
    details: Details = {}
    for kind, value, _, _ in found:
        if kind in _KINDS:
            details[kind] = details.get(kind, _NOTHING) | {value}
    return details


def _location(details: Details) -> Details:
    return {kind: details[kind] for kind in _LOCATION if kind in details}


def _heads(phrase: Phrase, heading: Details) -> list[Term]:
    """The terms that name a finding. Beside an organ a modifier can: "the heart is large"."""
    if "finding" in phrase.tags:
        return [term for term in phrase.terms if term.kind == "finding"]
    if "normal" in phrase.tags or phrase.tags.isdisjoint(COMPOUNDS):
        return []
    organs = phrase.tags if "anatomy" in phrase.tags else heading.get("anatomy", _NOTHING)
    return [t for t in phrase.terms if not organs.isdisjoint(COMPOUNDS.get(t.value, ()))][:1]


def _described_by(phrases: Sequence[Phrase], at: int) -> Sequence[Phrase]:
    """The phrase at `at`, with those around it that name no finding and only describe its own."""

    def describes(other: int) -> bool:
        return phrases[other].tags.isdisjoint(_REASSURING | {"finding"})

    def leads(other: int) -> bool:  # As "right" does in "left nodule, right and left effusions".
        is_listed = other + 1 < len(phrases) and phrases[other + 1].opener in ("and", "or")
        return is_listed and phrases[other].tags.isdisjoint(VERBS | {"in", "size"})

    first = last = at
    while at - first < _MOST_DESCRIPTIONS and not phrases[first].opens_clause:
        if not describes(first - 1) or phrases[first - 1].tags >= {"anatomy", "stable"}:
            break
        first -= 1
    if not phrases[first].opens_clause and "finding" in phrases[first - 1].tags:
        first = next((other for other in range(first, at) if leads(other)), at)
        first = first if phrases[first].opener != "or" else at
    for other in range(at + 1, min(at + _MOST_DESCRIPTIONS, len(phrases))):
        phrase = phrases[other]
        has_subject = "anatomy" in phrase.tags and phrase.tags & (VERBS | {"stable"})
        if has_subject and phrase.terms[0].value not in VERBS | {"which"}:
            break
        if phrase.opens_clause and phrase.opener != "colon":
            break
        if not describes(other) or (leads(other) and not describes(other + 1)):
            break
        if phrases[at].tags & _REASSURING and phrase.tags & {"grade", "size", "change"}:
            break
        last = other
    return phrases[first : last + 1]


def _inherits(phrase: Phrase, head: Term, details: Details) -> bool:
    """In "left basal opacity, likely atelectasis" the atelectasis is left and basal too."""
    if phrase.opener in ("means", "or", "versus") or phrase.terms[0].kind == "hedge":
        return "side" not in details
    if phrase.terms[0].value in VERBS | {"which"}:
        return True
    record = finding_record(head.value)
    is_apart = (record and record["organ"]) or "there" in phrase.tags or "no" in phrase.tags
    return not is_apart and not _location(details)


def _leading(phrase: Phrase, start: int, head: Term) -> Details:
    """Of several findings in a phrase, each keeps the side, grade and age just before it."""
    lead = _details(term for term in phrase.terms if start <= term.start < head.start)
    return {kind: lead[kind] for kind in ("side", "grade", "change") if kind in lead}


def _is_called_normal(head: Term, phrase: Phrase) -> bool:
    """ "Physiological fluid" is no finding, but "normal heart with effusion" has one."""
    is_plain = "normal" in phrase.tags and phrase.tags.isdisjoint(("grade", "size"))
    return is_plain and bool(FINDINGS.get(head.value, {}).get("can_be_normal"))


def _takes_back(phrase: Phrase, denied: Mention) -> bool:
    """ "No effusion on the right; a small one on the left" asserts an effusion after all."""
    if denied.status == "resolved" and phrase.tags >= {"not", "side"}:
        return True
    if denied.asserted or phrase.tags & _REASSURING:
        return False
    if phrase.opener == "except" or "recurred" in phrase.tags:
        return True
    is_there = phrase.tags & {"grade", "size", "change", "number", "seen", "there"}
    return bool(
        is_there
        and phrase.tags & {"side", "level", "one"}
        and not phrase.tags & {"anatomy", "unknown"}
    )


def _mentions(head: Term, status: Status, own: Details, heading: Details) -> Iterator[Mention]:
    details = heading | own
    beside = COMPOUNDS.get(head.value, {})
    names = {beside[organ] for organ in details.get("anatomy", ()) if organ in beside}
    if not names or "malposition" in names:
        names.add(head.value)
    anatomy = heading.get("anatomy", _NOTHING) | own.get("anatomy", _NOTHING)
    for name in sorted(names):
        if record := finding_record(name):
            details["anatomy"] = anatomy | {record["organ"]} - {""}
            bound = map(details.get, _KINDS, repeat(_NOTHING))
            yield Mention(name, record["tier"], status, head.start, head.end, *bound)
