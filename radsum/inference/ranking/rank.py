"""Scores a report's candidates. Each way gives all of them, so a caller can show why one won."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ...report import Report
from ..clinical.labeler import RuleLabeler
from ..clinical.observations import binary
from ..text.cleanup import is_numbered, join_sentences
from ..text.study import normal_statements
from ..write import Impression
from .expectation import Expectation
from .far import far_score, first_best
from .style import Style

Beams = Sequence[tuple[str, float]]  # Each text with its log probability, in beam order.
Compose = Callable[[str], Impression]

_WORDINGS_TRIED = 3


@dataclass(frozen=True, repr=False)
class CandidateImpression:
    proposed: str
    impression: Impression
    score: float = 0.0
    is_stock: bool = False

    def text(self, *, list_numbers: bool) -> str:
        sentences = [statement.text for statement in self.impression.statements]
        return join_sentences(sentences, numbered=list_numbers and is_numbered(self.proposed))


def best(candidates: Sequence[CandidateImpression]) -> CandidateImpression:
    return candidates[first_best([each.score for each in candidates])]


def in_beam_order(beams: Beams, compose: Compose) -> list[CandidateImpression]:
    return [CandidateImpression(text, compose(text)) for text, _ in beams]


def by_far(beams: Beams, compose: Compose, predicted: Sequence[bool]) -> list[CandidateImpression]:
    labels = RuleLabeler().label([text for text, _ in beams])
    return [
        replace(candidate, score=far_score(binary(found), predicted))
        for candidate, found in zip(in_beam_order(beams, compose), labels, strict=True)
    ]


def by_expectation(
    beams: Beams, compose: Compose, report: Report, style: Style, *, stock: bool
) -> list[CandidateImpression]:
    """Candidates are scored as they would be served.

    The source's stock wordings say nothing of this report, so only verification makes them safe.
    The empty text comes back as one line for each finding.
    """
    expectation = Expectation(style, report, beams)
    generated = [text for text, _ in beams]
    wordings = [*style.wordings, *normal_statements(report)] if stock else []
    wordings.sort(key=expectation.score, reverse=True)
    texts = dict.fromkeys([*generated, *wordings[:_WORDINGS_TRIED], *[""] * stock])
    candidates = (
        CandidateImpression(text, compose(text), is_stock=text not in generated) for text in texts
    )
    return [
        replace(each, score=expectation.score(each.text(list_numbers=True))) for each in candidates
    ]
