"""Makes an impression of a candidate: keeps what is verified, and adds a line for what it lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..cleaning import BLANK
from ..report import Report
from .clinical.sentences import split_sentences
from .clinical.terms import terms
from .passages import LIKELY, Passage
from .read import Reader
from .select import Selection
from .text.cleanup import clean
from .text.quote import as_sentence, concise, quote
from .verify.keep import keeps
from .verify.support import Verifier, is_claim, is_line_for

_NEUTRAL = ("No acute cardiopulmonary abnormality.", "No acute abnormality.")
# A shorter sentence is short enough, and a line for a longer one hardly ever passes verification.
_WORDS_REWRITTEN = range(11, 31)
_LEAST_KEPT = 0.5  # Of the urgency that the reader finds in the whole sentence.


@dataclass(frozen=True, slots=True, repr=False)
class Statement:
    text: str
    origin: Literal["generated", "quoted"]
    behind: tuple[Passage, ...] = ()
    states: frozenset[Passage] = frozenset()  # Those whose findings it keeps whole.


@dataclass(frozen=True, slots=True, repr=False)
class Impression:
    statements: tuple[Statement, ...]
    added: int = 0  # Lines for findings that the candidate missed.
    dropped: int = 0  # Sentences of the candidate that were not kept.

    @classmethod
    def unverified(cls, candidate: str) -> "Impression":
        return cls(tuple(Statement(text, "generated") for text in _sentences(candidate)))


def needs_a_line(passage: Passage) -> bool:
    """Whether the writer is asked. A correction, or a sentence that lacks a word, is quoted."""
    is_whole = BLANK not in passage.text and not passage.sentence.in_addendum
    return is_whole and len(passage.text.split()) in _WORDS_REWRITTEN


class Composer:
    """One report's verified lines, ready to complete any number of candidates."""

    def __init__(
        self,
        report: Report,
        selection: Selection,
        reader: Reader,
        proposed_lines: Mapping[Passage, Sequence[str]],
    ) -> None:
        self._selection, self._reader = selection, reader
        self._verifier = Verifier(report, selection)
        self._verified: dict[str, Statement | None] = {}
        self._lines = {
            each: self._line(each, proposed_lines.get(each, ())) for each in selection.chosen
        }

    def compose(self, candidate: str) -> Impression:
        sentences, chosen = _sentences(candidate), self._selection.chosen
        kept: list[Statement] = []
        for statement in filter(None, map(self._verify, sentences)):
            if not any(_repeats(statement, other) for other in kept):
                kept.append(statement)
        stated = frozenset[Passage]().union(*(each.states for each in kept))
        lines = [self._lines[each] for each in chosen if each not in stated]
        # A sentence that says only part of a finding gives way to the finding's own line.
        completed = frozenset[Passage]().union(*(each.states for each in lines))
        kept = [each for each in kept if each.states or not completed.intersection(each.behind)]

        def importance(statement: Statement) -> int:
            ranks = [chosen.index(each) for each in statement.states if each in chosen]
            return min(ranks, default=len(chosen))

        unique = {each.text: each for each in sorted([*kept, *lines], key=importance)}
        statements = tuple(unique.values())
        # Minor findings alone leave the main question open, unless the draft answers it.
        if self._selection.is_minor and not any(map(_sums_up, unique)):
            statements += self._nothing_acute()
        return Impression(statements, len(lines), len(sentences) - len(kept))

    def _verify(self, text: str) -> Statement | None:
        if text not in self._verified:
            self._verified[text] = self._statement(text, self._verifier.support(text))
        return self._verified[text]

    def _statement(self, text: str, behind: Sequence[Passage] | None) -> Statement | None:
        if behind is None:
            return None
        states = [
            each
            for each in behind
            if is_claim(text) and keeps(text, each) and self._reads_alike(text, each)
        ]
        return Statement(text, "generated", tuple(behind), frozenset(states))

    def _line(self, passage: Passage, proposed: Sequence[str]) -> Statement:
        for text in map(as_sentence, filter(None, map(clean, proposed))):
            if is_line_for(text, passage) and self._reads_alike(text, passage):
                return Statement(text, "generated", (passage,), frozenset([passage]))
        return Statement(quote(passage.sentence), "quoted", (passage,), frozenset([passage]))

    def _reads_alike(self, text: str, passage: Passage) -> bool:
        """The rules know only the findings in their lists, so the reader must agree."""
        short, whole = self._reader.read([text])[text], passage.reading
        return all(
            kept >= _LEAST_KEPT * found or found < LIKELY
            for kept, found in ((short.urgent, whole.urgent), (short.abnormal, whole.abnormal))
        )

    def _nothing_acute(self) -> tuple[Statement, ...]:
        neutral = next(filter(None, map(self._verify, _NEUTRAL)), None)
        return (neutral,) if neutral else ()


def _sentences(candidate: str) -> list[str]:
    text = clean(candidate)
    return [as_sentence(concise(text[start:end])) for start, end in split_sentences(text)]


def _sums_up(text: str) -> bool:
    """Whether it speaks for the study, as "the liver is normal" does not."""
    verbs = [term for term in terms(text)[2:] if term.value in ("is", "are")]
    return not is_claim(text) and (not verbs or terms(text)[0].kind == "denial")


def _repeats(statement: Statement, earlier: Statement) -> bool:
    if is_claim(statement.text):
        return earlier.states >= statement.states and {*earlier.behind} >= {*statement.behind}
    return statement.text.split()[:2] == earlier.text.split()[:2]
