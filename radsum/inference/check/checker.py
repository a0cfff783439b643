"""Repairs a draft impression: drops what the findings don't support, and quotes what it missed."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from ..clinical.clauses import ASSERTED
from ..clinical.labeler import observation_of
from ..clinical.mentions import Mention, Sentence, parse
from ..clinical.passages import Span
from ..clinical.sentences import split_sentences
from .facts import Fact, Findings, read_findings
from .profile import Profile
from .quotes import as_sentence, excerpt, quoted_clauses, runs
from .support import Support, covers

# A finding is required when the source's radiologists report it at least this often. The bar is
# lower for the 14 observations, where an omission costs more than a needless line.
REQUIRED_CHANCE = 0.65
REQUIRED_CHANCE_OF_OBSERVATION = 0.1
REQUIRED_CHANCE_IF_ACUTE = 0.25
CONCISE_WORDS = 28
# A list number that lost its stop, or a word written twice.
_STUMBLE = re.compile(r"^(?:\d )+(?=[A-Z])|\b([A-Za-z]+) (?=\1\b)")
_NORMAL_CHEST, _NORMAL = "No acute cardiopulmonary abnormality.", "No acute abnormality."


@dataclass(frozen=True, slots=True, repr=False)
class Statement:
    text: str
    origin: Literal["generated", "quoted"]
    spans: tuple[Span, ...]  # Into the findings.


@dataclass(frozen=True, slots=True, repr=False)
class Repaired:
    statements: tuple[Statement, ...]
    added: int  # Sentences quoted.
    dropped: int  # Sentences of the draft that were cut or changed.

    @property
    def text(self) -> str:
        return " ".join(statement.text for statement in self.statements)


class _Draft(NamedTuple):
    statement: Statement
    claims: list[tuple[Mention, list[Fact]]]
    cut: bool = False  # What is left of a sentence that went wrong is not trusted with the urgent.


class _Quote(NamedTuple):
    statement: Statement
    facts: list[Fact]


class Checker:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    def read(self, findings: str, background: str = "") -> "Reading":
        """The background says only which part of the body this is: a suspicion is no finding."""
        return Reading(read_findings(findings, background), self._profile)


class Reading:
    """One report's findings, ready to check any number of drafts against."""

    def __init__(self, findings: Findings, profile: Profile) -> None:
        self._findings = findings
        self._is_foreign = not findings.is_chest and not profile.knows_beyond_chest
        self._chances = profile.chances(findings)
        self._has_serious = any(fact.serious for fact in findings.facts)
        self._required = [fact for fact in findings.facts if self._is_required(fact)]
        self.has_required = bool(self._required)
        self._support = Support(findings, self._required)
        self._checked: dict[str, tuple[list[_Draft], bool]] = {}
        self._quoted: dict[tuple[tuple[Fact, ...], bool], list[_Quote]] = {}
        self._in_sentence: defaultdict[Span, list[Fact]] = defaultdict(list)
        for fact in findings.facts:
            self._in_sentence[fact.span].append(fact)

    def repair(self, candidate: str) -> Repaired:
        drafts: dict[str, _Draft] = {}
        dropped = 0
        for start, end in split_sentences(candidate):
            kept, changed = self._check(candidate[start:end])
            dropped += changed
            for draft in kept:
                if not _repeats(draft, list(drafts.values())):
                    drafts[draft.statement.text] = draft
        kept, quotes = self._complete(list(drafts.values()))
        dropped += len(drafts) - len(kept)
        first = [q.statement for q in quotes if any(fact.serious for fact in q.facts)]
        last = [q.statement for q in quotes if q.statement not in first]
        claims = [draft.statement for draft in kept if draft.claims]
        calm = [draft.statement for draft in kept if not draft.claims]
        body = [draft.statement for draft in kept] if not last else [*claims, *last, *calm]
        statements = _headed_once([*first, *body] or self._nothing_to_report())
        return Repaired(statements, len(quotes), dropped)

    def _is_required(self, fact: Fact) -> bool:
        if fact.qualifies:
            return False
        # No habit excuses what may be acute, if it has a side or the habit is of other studies.
        if fact.urgent and (fact.mention.detail("side") or self._is_foreign):
            return True
        if self._is_main_finding(fact):
            return True
        is_observation = observation_of(fact.mention) is not None
        bar = REQUIRED_CHANCE_OF_OBSERVATION if is_observation else REQUIRED_CHANCE
        return self._chances[fact] >= (min(bar, REQUIRED_CHANCE_IF_ACUTE) if fact.urgent else bar)

    def _is_main_finding(self, fact: Fact) -> bool:
        """Arthritis is incidental on a chest film, but it is the answer on a film of the knee."""
        return (
            self._is_foreign
            and not self._has_serious
            and fact.mention.condition not in ("surgery", "artifact")
            and "mild" not in fact.mention.detail("grade")
        )

    def _check(self, text: str) -> tuple[list[_Draft], bool]:
        """What may stay of a sentence, and whether anything had to go."""
        if text not in self._checked:
            sentence = parse(as_sentence(_STUMBLE.sub("", text).rstrip(".!? ")))
            if draft := self._accept(sentence):
                self._checked[text] = [draft], False
            else:
                self._checked[text] = self._salvage(sentence), True
        return self._checked[text]

    def _accept(self, sentence: Sentence) -> _Draft | None:
        ruling = self._support.rule(sentence)
        if ruling.deleted or not ruling.kept or len(ruling.kept) < len(sentence.clauses):
            return None
        if not ruling.claims and not any(c.kinds & _SUBJECTS for c in sentence.clauses):
            return None
        return _Draft(
            Statement(sentence.text, "generated", tuple(sorted(ruling.spans))), ruling.claims
        )

    def _salvage(self, sentence: Sentence) -> list[_Draft]:
        """A cut can lose a "no" or a "possible", so each piece is checked anew."""
        ruling = self._support.rule(sentence)
        pieces = [
            parse(as_sentence(excerpt(sentence, run, ruling.deleted)))
            for run in runs(ruling.kept)
            if run[0] == 0 or sentence.clauses[run[0]].tokens[0].kind not in _DEPENDENT
        ]
        return [draft._replace(cut=True) for piece in pieces if (draft := self._accept(piece))]

    def _complete(self, drafts: list[_Draft]) -> tuple[list[_Draft], list[_Quote]]:
        """Quotes what the drafts miss, and drops the drafts that those quotes would repeat."""
        while True:
            covered = {
                fact
                for draft in drafts
                for claim, facts in draft.claims
                for fact in facts
                if covers(claim, fact) and not (draft.cut and fact.serious and fact.urgent)
            }
            missing = [fact for fact in self._required if fact not in covered]
            quotes = self._quotes(missing)
            if _length(drafts) + _length(quotes) > CONCISE_WORDS and missing:
                if self._has_serious:
                    missing = [
                        f for f in missing if f.serious or f.urgent or observation_of(f.mention)
                    ]
                quotes = self._quotes(missing, tight=True)
            quoted = {fact for quote in quotes for fact in quote.facts}
            kept = [
                draft
                for draft in drafts
                if not any(quoted.issuperset(facts) for _, facts in draft.claims)
            ]
            if _length(kept) + _length(quotes) > CONCISE_WORDS and any(
                f.serious for f in self._required
            ):
                needed = set(self._required)
                kept = [d for d in kept if any(needed.intersection(facts) for _, facts in d.claims)]
            if len(kept) == len(drafts):
                return kept, quotes
            drafts = kept

    def _quotes(self, facts: list[Fact], tight: bool = False) -> list[_Quote]:
        key = (tuple(facts), tight)
        if key not in self._quoted:
            by_sentence: defaultdict[Span, list[Fact]] = defaultdict(list)
            for fact in facts:
                by_sentence[fact.span].append(fact)
            quotes = [
                q for group in by_sentence.values() for q in self._quote_sentence(group, tight)
            ]
            unique: dict[str, _Quote] = {}
            for quote in quotes:
                unique.setdefault(quote.statement.text, quote)
            self._quoted[key] = list(unique.values())
        return self._quoted[key]

    def _quote_sentence(self, facts: list[Fact], tight: bool) -> list[_Quote]:
        sentence, (offset, _) = facts[0].sentence, facts[0].span
        chosen: set[int] = set()
        for fact in facts:
            if fact.mention.clause not in chosen or tight:
                chosen |= quoted_clauses(fact, tight)
        quotes = []
        for run in runs(chosen):
            said = [fact for fact in self._in_sentence[facts[0].span] if fact.mention.clause in run]
            subject = said[0].subject if said else ""
            quotes.append(_Quote(_quotation(sentence, run, offset, subject), said))
        for following, span in {fact.sequel for fact in facts if fact.sequel}:
            asserted = [
                at
                for at, c in enumerate(following.clauses)
                if c.status in ASSERTED and not c.normal
            ]
            if asserted and not any(f.span == span for f in self._required):
                quotes.append(
                    _Quote(_quotation(following, runs(asserted)[0], span[0]), quotes[0].facts)
                )
        return [quote for quote in quotes if quote.statement.text]

    def _nothing_to_report(self) -> list[Statement]:
        normal = _NORMAL_CHEST if self._findings.is_chest else _NORMAL
        draft = self._accept(parse(normal))
        if draft and draft.statement.spans:
            return [draft.statement]
        # The findings call nothing normal, so neither can the impression.
        minor = self._quotes([fact for fact in self._findings.facts if not fact.qualifies])
        if statements := [quote.statement for quote in minor if quote.facts]:
            return statements
        opening = [
            _quotation(sentence, range(len(sentence.clauses)), span[0])
            for sentence, span in self._findings.sentences[:2]
            if sentence.clauses
        ]
        return [statement for statement in opening if statement.text]


_SUBJECTS = frozenset({"wrong", "place", "finding", "normal", "change", "none"})
_DEPENDENT = frozenset({"means", "verb", "preposition", "maybe", "seen"})


def _quotation(sentence: Sentence, run: range, offset: int, subject: str = "") -> Statement:
    span = (offset + sentence.clauses[run[0]].start, offset + sentence.clauses[run[-1]].end)
    text = as_sentence(excerpt(sentence, run), concise=True)
    if text and subject.lower() not in text.lower():
        text = f"{subject.capitalize()}: {text}"
    return Statement(text, "quoted", (span,))


def _headed_once(statements: list[Statement]) -> tuple[Statement, ...]:
    """Of "Left foot: Fracture. Left foot: Swelling." the second heading goes."""
    result = statements[:1]
    for before, statement in pairwise(statements):
        heading, _, rest = statement.text.partition(": ")
        repeated = rest[:1].isupper() and before.text.startswith(f"{heading}: ")
        result.append(replace(statement, text=rest) if repeated else statement)
    return tuple(result)


def _repeats(draft: _Draft, earlier: list[_Draft]) -> bool:
    if not draft.claims:
        opening = draft.statement.text.split()[:2]
        return any(other.statement.text.split()[:2] == opening for other in earlier)
    said = {fact for other in earlier for _, facts in other.claims for fact in facts}
    return all(said.issuperset(facts) for _, facts in draft.claims)


def _length(sentences: list[_Draft] | list[_Quote]) -> int:
    return sum(len(each.statement.text.split()) for each in sentences)
