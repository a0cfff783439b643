"""What a report's findings assert, and how much each assertion matters."""

from collections import Counter
from dataclasses import dataclass

from ...clinical.clauses import ASSERTED
from ...clinical.conditions import CONDITIONS
from ...clinical.mentions import NOTHING, Details, Mention, Sentence, details_of, parse
from ...clinical.sentences import split_sentences
from ...clinical.tokens import REGION_OF, tokenize

Span = tuple[int, int]

_POINTS_BACK = frozenset({"this", "these", "it", "they", "finding", "appearance", "differential"})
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
    for sentence, span in sentences:
        mentions = [mention for mention in sentence.mentions if mention.status in ASSERTED]
        current = [_fact(mention, mentions, sentence, span) for mention in mentions]
        if previous and _points_back(sentence):
            _link(previous, current, sentence, span)
            current = [fact for fact in current if fact.mention.condition != "measurement"]
        facts += current
        previous = current
    return Findings(sentences, facts, _is_chest([sentence for sentence, _ in sentences], background))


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
        other.named and other.clause == mention.clause and other.tier != "incidental"
        for other in nearby
    )
    serious = not qualifies and (pressing or severe or (tier == "serious" and not settled))
    if tier == "serious":
        quiet = healed or (condition in ("nodule", "fracture") and "stable" in change)
        urgent = not (settled or (quiet and not pressing and condition not in _NEVER_QUIET))
    elif tier in ("acute", "unknown"):
        explained = bool(others & _NOT_ACUTE) and condition in ("opacity", "density")
        urgent = pressing or severe or not (explained or qualifies or change & {"old", "stable"})
    else:
        lobar = severe or "lobe" in mention.detail("place") and not mention.details.keys() & {"grade", "quality"}
        urgent = pressing or (condition == "atelectasis" and lobar)
    key = f"{condition} settled" if settled else condition
    if "borderline" in mention.detail("grade"):
        key = f"{condition} borderline"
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
