"""What a report's findings assert, and how much each assertion matters."""

import re
from collections import Counter
from dataclasses import dataclass

from ...clinical.clauses import ASSERTED, Clause
from ...clinical.conditions import CONDITIONS
from ...clinical.devices import DEVICES
from ...clinical.mentions import NOTHING, Details, Mention, Sentence, details_of, parse, regions
from ...clinical.sentences import split_sentences
from ...clinical.tokens import REGION_OF, tokenize

Span = tuple[int, int]

_POINTS_BACK = frozenset({"this", "these", "it", "they", "finding", "appearance", "differential"})
_EXCEPTION = re.compile(r"except|apart|aside|other than|besides|with", re.I)
# These words mean little without a place, so the profile counts each place apart.
_GENERAL = frozenset({"enlargement", "widening", "dilation", "thickening", "fluid", "gas"})
_PRESSING = frozenset({"new", "worse", "acute"})
# Serious when fresh, but radiologists may pass over one that is healed or calcified.
_CAN_SETTLE = frozenset({"fracture", "nodule", "injury", "adenopathy", "pneumonia", "tuberculosis"})
_BENIGN = frozenset({"granuloma", "calcification", "artifact"})
_NOT_ACUTE = frozenset({"scarring", "atelectasis", "crowding", "fibrosis", "hernia"}) | _BENIGN
_SUSPICIOUS = frozenset({"spiculat", "tumor", "metastasis", "cavity", "mass"})


@dataclass(slots=True, repr=False, eq=False)
class Fact:
    """An abnormality that the findings state, as present or as possible."""

    mention: Mention
    sentence: Sentence
    span: Span  # Of its sentence, in the findings.
    context: Details  # All that the findings say of it.
    key: str  # What the profile counts it as.
    serious: bool  # It must be reported, whatever the profile says.
    urgent: bool  # It contradicts "no acute finding".
    qualifies: bool  # An unknown word beside a serious finding, reported through that one.
    subject: str = ""  # The organ or side that only a heading or an earlier clause names.
    sequel: "tuple[Sentence, Span] | None" = None  # "This measures 3 cm."


@dataclass(frozen=True, slots=True, repr=False)
class Findings:
    sentences: list[tuple[Sentence, Span]]
    facts: list[Fact]
    is_chest: bool


def read_findings(text: str, background: str = "") -> Findings:
    sentences = [(parse(text[start:end]), (start, end)) for start, end in split_sentences(text)]
    facts: list[Fact] = []
    previous: list[Fact] = []
    is_chest = _is_chest([sentence for sentence, _ in sentences], background)
    heading: tuple[Sentence, Clause] | None = None
    previous_end = 0
    for sentence, span in sentences:
        if len(sentence.clauses) > 1 and sentence.clauses[1].joiner == "colon":
            heading = (sentence, sentence.clauses[0])
        elif "\n" in text[previous_end : span[0]]:
            heading = None
        previous_end = span[1]
        mentions = [mention for mention in sentence.mentions if mention.status in ASSERTED]
        current = [_fact(mention, mentions, sentence, span) for mention in mentions]
        for fact in current:
            _name_subject(fact, heading, is_chest)
        if previous and _points_back(sentence):
            _link(previous, current, sentence, span)
            current = [fact for fact in current if fact.mention.condition != "measurement"]
        facts += current
        previous = current
    return Findings(sentences, facts, is_chest)


def _name_subject(fact: Fact, heading: tuple[Sentence, Clause] | None, is_chest: bool) -> None:
    """As in "Left kidney: Normal size. 6 mm stone." or "The pancreas is normal except for a cyst"."""
    sentence, first = fact.sentence, fact.mention.clauses[0]
    if first > 0 and sentence.clauses[first - 1].normal:
        gap = sentence.text[sentence.clauses[first - 1].end : sentence.clauses[first].start]
        if _EXCEPTION.search(gap):
            heading = (sentence, sentence.clauses[first - 1])
    if heading is None:
        return
    source, clause = heading
    tokens = [token for token in clause.tokens if token.kind in ("side", "place")][:2]
    said = details_of(tokens)
    adds_side = "side" in said and "side" not in fact.context
    adds_organ = not is_chest and "place" in said and not regions(fact.context.get("place", NOTHING))
    if adds_side or adds_organ:
        fact.subject = source.text[tokens[0].start : tokens[-1].end]
        fact.context = said | fact.context


def _points_back(sentence: Sentence) -> bool:
    opening = sentence.clauses[0].tokens[:2] if sentence.clauses else []
    return any(token.value in _POINTS_BACK or token.value == "measure" for token in opening)


def _link(previous: list[Fact], current: list[Fact], sentence: Sentence, span: Span) -> None:
    """A sentence that starts "This..." shares its details with the one before."""
    said = details_of([t for c in sentence.clauses if c.status in ASSERTED for t in c.tokens])
    for fact in current:
        fact.context = previous[0].context | fact.context
    for fact in previous:
        fact.context = said | fact.context
        pressing = said.get("change", NOTHING) & _PRESSING
        if pressing or "size" in said:
            fact.sequel = (sentence, span)
        if pressing:
            fact.context["change"] = fact.context["change"] | pressing
            fact.serious = fact.urgent = True


def _fact(mention: Mention, beside: list[Mention], sentence: Sentence, span: Span) -> Fact:
    condition, tier = mention.condition, mention.tier
    change = mention.context.get("change", NOTHING)
    nearby = [other for other in beside[:40] if other is not mention]
    others = {other.condition for other in nearby}
    pressing = bool(mention.detail("change") & _PRESSING) and "old" not in change
    severe = "severe" in mention.detail("grade")
    healed = "old" in change and not change & _PRESSING
    calcified = (
        condition in ("nodule", "adenopathy")
        and bool(others & _BENIGN)
        and not others & _SUSPICIOUS
        and not mention.detail("quality") & {"noncalcified", "partial", "indeterminate"}
        and all(float(size.split()[0]) < 10 for size in mention.detail("size"))
        and any(other.condition in _BENIGN and other.status == "present" for other in nearby)
    )
    settled = condition in _CAN_SETTLE and (healed or calcified) and not pressing
    qualifies = not mention.named and any(
        other.named
        and other.clause == mention.clause
        and (other.tier != "incidental" or 0 < other.start - mention.end < 3)
        for other in nearby
    )
    sizeable = severe or (
        tier not in ("incidental", "serious")
        and ("moderate" in mention.detail("grade") or "size" in mention.details)
        and condition not in DEVICES
    )
    serious = not qualifies and (pressing or sizeable or (tier == "serious" and not settled))
    if tier == "serious":
        quiet = healed or (condition in ("nodule", "fracture", "foreign body", "broken") and "stable" in change)
        urgent = not (settled or (quiet and not pressing and condition not in _NEVER_QUIET))
    elif tier in ("acute", "unknown"):
        explained = bool(others & _NOT_ACUTE) and condition in ("opacity", "density")
        explained |= tier == "unknown" and any(
 other.tier == "incidental" and other.condition != "surgery" for other in nearby)
        urgent = pressing or severe or not (explained or qualifies or change & {"old", "stable"})
    else:
        lobar = severe or "lobe" in mention.detail("place") and not mention.details.keys() & {"grade", "quality"}
        urgent = pressing or (condition == "atelectasis" and lobar)
    key = f"{condition} settled" if settled else condition
    if "borderline" in mention.detail("grade"):
        key = f"{condition} borderline"
    elif not settled and tier != "unknown" and not urgent and "stable" in change:
        key = f"{condition} stable"
    if condition in _GENERAL:
        key = " ".join([key, *sorted(mention.detail("place"))])
    return Fact(mention, sentence, span, dict(mention.context), key, serious, urgent, qualifies)


_NEVER_QUIET = frozenset({"pneumothorax", "hemorrhage", "clot", "dissect", "free air"})


def places_of(fact: Fact) -> frozenset[str]:
    """Where it is, with the organ that its name implies."""
    condition = CONDITIONS.get(fact.mention.condition)
    places = fact.context.get("place", NOTHING)
    return places | {condition.home} if condition and condition.home else places


def _is_chest(sentences: list[Sentence], background: str) -> bool:
    tokens = [token for sentence in sentences for c in sentence.clauses for token in c.tokens]
    for evidence in (tokens, None):
        evidence = tokenize(background[:500]) if evidence is None else evidence
        votes = Counter(REGION_OF[place] for place in {t.value for t in evidence if t.kind == "place"})
        votes["chest"] += len({t.value for t in evidence if t.kind == "finding"} & _CHEST_ONLY)
        others = sum(votes[region] for region in ("head", "neck", "abdomen", "limb", "breast"))
        others += max(votes["spine"] - 2, 0) if votes["chest"] else votes["spine"]
        if votes["chest"] or others:
            return votes["chest"] >= others
    return False


_CHEST_ONLY = frozenset({"pneumothorax", "consolidation", "cardiomegaly", "atelectasis", "pneumonia"})
