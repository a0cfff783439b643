"""Scores a candidate by the ROUGE that it can expect against the source's own impression."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..bundle import Text
from ..clinical.words import words
from .style import TYPICAL_WORDS, Style, term_weight, terms_of

# The beams know the rare words that the style can't keep. Both figures are from validation.
_BEAM_SHARE = 0.25
_BEAM_TEMPERATURE = 3
_SHORTEST_WORDS, _LONGEST_WORDS = 3, 200


class Expectation:
    """What one report's reference is likely to hold, by the source's style and the beams' vote."""

    def __init__(self, style: Style, report: Text, beams: Sequence[tuple[str, float]]) -> None:
        by_style, certain = style.expect(report.findings, report.background)
        self._length = max(2 / max(certain, 2 / _LONGEST_WORDS) - TYPICAL_WORDS, _SHORTEST_WORDS)
        self._by_style, self._share = by_style, _BEAM_SHARE if beams else 0
        self._by_beams: defaultdict[str, float] = defaultdict(float)
        logs = np.array([log_probability for _, log_probability in beams]) / _BEAM_TEMPERATURE
        votes = np.exp(logs - logs.max(initial=-np.inf))
        for (text, _), vote in zip(beams, (votes / votes.sum()).tolist(), strict=True):
            weight = vote * term_weight(text)
            for term in terms_of(text):
                self._by_beams[term] += weight

    def score(self, text: str) -> float:
        """About the mean of the expected ROUGE-1 and ROUGE-2."""
        both = self._length + len(words(text))
        total = sum(
            ((1 - self._share) * self._by_style.get(term, 0) + self._share * self._by_beams[term])
            / (both - 2 if " " in term else both)
            for term in terms_of(text)
        )
        return total * (TYPICAL_WORDS + self._length) / 2
