"""Turns a summarizer's beams into checked, scored candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .bundle import Text
from .check.checker import Checker, Repaired, Statement
from .cleanup import clean, is_numbered, join_sentences
from .clinical.labeler import RuleLabeler
from .clinical.observations import binary
from .clinical.sentences import split_sentences
from .ranking.expectation import Expectation
from .ranking.far import far_score, first_best
from .ranking.style import Style

Beams = Sequence[tuple[str, float]]  # Each text with its log probability, in beam order.
Repair = Callable[[str], Repaired]

_WORDINGS_TRIED = 3


@dataclass(frozen=True, repr=False)
class Draft:
    """A candidate impression: what was proposed, what the check made of it, and its score."""

    proposed: str
    repaired: Repaired
    score: float = 0.0

    def text(self, *, list_numbers: bool) -> str:
        sentences = [statement.text for statement in self.repaired.statements]
        return join_sentences(sentences, numbered=list_numbers and is_numbered(self.proposed))


def best(drafts: Sequence[Draft]) -> Draft:
    return drafts[first_best([draft.score for draft in drafts])]


class Drafter:
    """Each way of ranking gives every candidate, so that a caller can show why one won."""

    def __init__(self, style: Style, checker: Checker) -> None:
        self._style, self._checker = style, checker
        self._labeler = RuleLabeler()

    def in_beam_order(self, report: Text, beams: Beams, *, check: bool) -> list[Draft]:
        repair = self._repair(report, check)
        return [Draft(text, repair(text)) for text, _ in beams]

    def by_far(
        self, report: Text, beams: Beams, predicted: Sequence[bool], *, check: bool
    ) -> list[Draft]:
        drafts = self.in_beam_order(report, beams, check=check)
        labels = self._labeler.label([text for text, _ in beams])
        return [
            replace(draft, score=far_score(binary(found), predicted))
            for draft, found in zip(drafts, labels, strict=True)
        ]

    def by_stock(self, report: Text, threshold: float) -> list[Draft]:
        """The stock wordings, if nothing must be said and one can expect `threshold`; else none."""
        reading = self._checker.read(report.findings, report.background)
        if reading.has_required:
            return []
        drafts = self._expected(report, [], reading.repair, stock=True)
        return drafts if best(drafts).score >= threshold else []

    def by_expectation(self, report: Text, beams: Beams, *, check: bool) -> list[Draft]:
        """Candidates are scored as they would be served, after the check."""
        return self._expected(report, beams, self._repair(report, check), stock=check)

    def _expected(self, report: Text, beams: Beams, repair: Repair, *, stock: bool) -> list[Draft]:
        expectation = Expectation(self._style, report, beams)
        texts = [text for text, _ in beams]
        if stock:
            # The source's stock wordings say nothing of this report, so only the check makes
            # them safe. The empty text comes back as the findings' own words.
            wordings = sorted(self._style.wordings, key=expectation.score, reverse=True)
            texts += [*wordings[:_WORDINGS_TRIED], ""]
        drafts = (Draft(text, repair(text)) for text in dict.fromkeys(texts))
        return [
            replace(draft, score=expectation.score(draft.text(list_numbers=True)))
            for draft in drafts
        ]

    def _repair(self, report: Text, check: bool) -> Repair:
        return self._checker.read(report.findings, report.background).repair if check else _as_is


def _as_is(text: str) -> Repaired:
    text = clean(text)
    sentences = (text[start:end] for start, end in split_sentences(text))
    return Repaired(tuple(Statement(each, "generated", ()) for each in sentences), 0, 0)
