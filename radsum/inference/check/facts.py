"""What a report's findings assert, and how much each assertion matters."""

import re
from collections import Counter
from dataclasses import dataclass

from ..clinical.clauses import ASSERTED, Clause, tells_of_earlier
from ..clinical.conditions import CONDITIONS
from ..clinical.mentions import DETAILS, NOTHING, Details, Mention, Sentence, details_of, regions
from ..clinical.passages import Span, read_passages
from ..clinical.tokens import REGION_OF, Token, tokenize
from .weight import PRESSING, weigh

_POINTS_BACK = frozenset({"this", "these", "it", "they", "finding", "appearance", "differential"})
_EXCEPTION = re.compile(r"except|but for|apart|aside|other than|besides|with", re.I)
_CHEST_ONLY = frozenset(
    {"pneumothorax", "consolidation", "cardiomegaly", "atelectasis", "pneumonia"}
)
_SCANS = frozenset({"ct", "cta", "mr", "mri", "pet", "scan", "ultrasound"})
FURTHER = frozenset({"other", "additional", "further", "new", "otherwise", "elsewhere"})
_MOST_NEIGHBOURS = 40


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
    earlier: bool  # It is told only of an earlier study, so only the findings' words may say it.
    subject: str = ""  # The organ or side that only a heading or an earlier clause names.
    sequel: "tuple[Sentence, Span] | None" = None  # "This measures 3 cm."


@dataclass(frozen=True, slots=True, repr=False)
class Findings:
    sentences: list[tuple[Sentence, Span]]
    facts: list[Fact]
    is_chest: bool


def read_findings(text: str, background: str = "") -> Findings:
    sentences = read_passages(text)
    facts: list[Fact] = []
    previous: list[Fact] = []
    is_chest = _is_chest([sentence for sentence, _ in sentences], background)
    heading: tuple[Sentence, Clause] | None = None
    previous_end = 0
    for sentence, span in sentences:
        if _has_heading(sentence):
            heading = (sentence, sentence.clauses[0])
        elif "\n" in text[previous_end : span[0]]:
            heading = None
        previous_end = span[1]
        mentions = [mention for mention in sentence.mentions if mention.status in ASSERTED]
        current = [_fact(mention, mentions, sentence, span) for mention in mentions]
        for fact in current:
            _name_subject(fact, heading, is_chest)
        if previous and _points_back(sentence):
            if not current and len(previous) == 1 and _has_gone(sentence):
                facts.pop()
                previous = []
                continue
            _link(previous, current, sentence, span)
            current = [fact for fact in current if fact.mention.condition != "measurement"]
        facts += current
        previous = current
    facts = [fact for fact in facts if not (fact.earlier and _is_denied_today(fact, sentences))]
    return Findings(sentences, facts, is_chest)


def _is_denied_today(fact: Fact, sentences: list[tuple[Sentence, Span]]) -> bool:
    """ "There was an effusion before. No effusion is seen." A scan may have shown more, though."""
    if any(token.value in _SCANS for clause in fact.sentence.clauses for token in clause.tokens):
        return False
    return any(
        mention.condition == fact.mention.condition
        and mention.status in ("absent", "resolved")
        and mention.details.keys() <= {"side", "place"}
        and all(said <= fact.context.get(kind, NOTHING) for kind, said in mention.details.items())
        and FURTHER.isdisjoint(t.value for clause in sentence.clauses for t in clause.tokens)
        for sentence, span in sentences
        if span > fact.span
        for mention in sentence.mentions
    )


def _has_heading(sentence: Sentence) -> bool:
    """ "Liver: ..." or "Kidneys and ureters: ..."."""
    joiners = [clause.joiner for clause in sentence.clauses[1:3]]
    return joiners[:1] == ["colon"] or joiners in (["and", "colon"], ["or", "colon"])


def _name_subject(fact: Fact, heading: tuple[Sentence, Clause] | None, is_chest: bool) -> None:
    """As in "Left kidney: Normal size. 6 mm stone." or "The liver is normal but for a cyst"."""
    sentence, first = fact.sentence, fact.mention.clauses[0]
    if first > 0 and sentence.clauses[first - 1].normal:
        gap = sentence.text[sentence.clauses[first - 1].end : sentence.clauses[first].start]
        if _EXCEPTION.search(gap):
            heading = (sentence, sentence.clauses[first - 1])
    if first > 0 and sentence.clauses[first].is_predicate:
        heading = (sentence, sentence.clauses[first - 1])  # "...and contains a mass"
    if heading is None:
        return
    source, clause = heading
    tokens = [token for token in clause.tokens if token.kind in ("side", "place")][:2]
    said = details_of(tokens)
    adds_side = "side" in said and "side" not in fact.context
    adds_organ = (
        not is_chest and "place" in said and not regions(fact.context.get("place", NOTHING))
    )
    if adds_side or adds_organ:
        fact.subject = source.text[tokens[0].start : tokens[-1].end]
        fact.context = said | fact.context


def _points_back(sentence: Sentence) -> bool:
    kinds = set().union(*(clause.kinds for clause in sentence.clauses))
    if "side" in kinds and kinds <= DETAILS:
        return True  # "Embolism: Yes. Bilateral and segmental."
    opening = sentence.clauses[0].tokens[:2] if sentence.clauses else []
    if any(token.kind == "place" for token in opening[:1]):
        return False
    return any(token.value in _POINTS_BACK or token.value == "measure" for token in opening)


def _has_gone(sentence: Sentence) -> bool:
    """ "There was a pneumothorax. This has resolved." """
    clause = sentence.clauses[0]
    return clause.status == "resolved" and clause.kinds.isdisjoint(("finding", "unknown", "place"))


def _link(previous: list[Fact], current: list[Fact], sentence: Sentence, span: Span) -> None:
    """A sentence that starts "This..." shares its details with the one before."""
    said = details_of([t for c in sentence.clauses if c.status in ASSERTED for t in c.tokens])
    for fact in current:
        fact.context = previous[0].context | fact.context
    for fact in previous:
        new_side = "side" in said and "side" not in fact.context
        fact.context = said | fact.context
        pressing = said.get("change", NOTHING) & PRESSING
        if pressing or "size" in said or new_side:
            fact.sequel = (sentence, span)
        if pressing:
            fact.context["change"] = fact.context["change"] | pressing
            fact.serious = fact.urgent = True


def _fact(mention: Mention, beside: list[Mention], sentence: Sentence, span: Span) -> Fact:
    nearby = [other for other in beside[:_MOST_NEIGHBOURS] if other is not mention]
    serious, urgent, qualifies, key = weigh(
        mention, sentence.text[mention.start : mention.end], nearby
    )
    earlier = "change" not in mention.context and tells_of_earlier(sentence.clauses, mention.clause)
    context = dict(mention.context)
    return Fact(mention, sentence, span, context, key, serious, urgent, qualifies, earlier)


def places_of(fact: Fact) -> frozenset[str]:
    """Where it is, with the organ that its name implies."""
    condition = CONDITIONS.get(fact.mention.condition)
    places = fact.context.get("place", NOTHING)
    return places | {condition.home} if condition and condition.home else places


def _is_chest(sentences: list[Sentence], background: str) -> bool:
    tokens = [token for sentence in sentences for c in sentence.clauses for token in c.tokens]
    chest, elsewhere = _votes(tokens)
    if not chest and not elsewhere:
        chest, elsewhere = _votes(tokenize(background[:500]))
    return chest >= max(elsewhere, 1)


def _votes(tokens: list[Token]) -> tuple[int, int]:
    """How many different things are named in the chest, and how many elsewhere."""
    votes = Counter(REGION_OF[place] for place in {t.value for t in tokens if t.kind == "place"})
    chest = votes["chest"] + len({t.value for t in tokens if t.kind == "finding"} & _CHEST_ONLY)
    # A chest film shows some spine.
    spine = max(votes["spine"] - 2, 0) if chest else votes["spine"]
    return chest, spine + sum(votes[part] for part in ("head", "neck", "abdomen", "limb", "breast"))
