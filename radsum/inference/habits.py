"""How likely a source's radiologists are to carry a sentence into their impression.

A logistic regression corrects the reader's own guess, from the sentence, its rank in the report,
the kind of study and the author's stock phrases.
"""

import math
import zlib
from collections.abc import Container, Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from ..report import Report
from ..schema import Frozen
from .clinical.terms import terms
from .clinical.words import bigrams, words
from .passages import Passage

Features = dict[int, float]

_PHRASES_NORM = 2.0
_WORDS_NORM = 1.5
_KNOWN_SHARE, _KNOWN_SHARE_OF_STUDY = 0.6, 0.8
_HEADS = ("abnormal", "significant", "urgent")
_SUBJECTS = ("finding", "anatomy", "unknown")


class Habits(Frozen):
    format: Literal[1] = 1
    weights: dict[int, float] = Field(default_factory=dict)  # By the hash of a feature's name.

    def chances(
        self, report: Report, candidates: Sequence[Passage], usual: Container[Passage]
    ) -> list[float]:
        """What was learned lowers the chance only of the `usual` candidates, which it knows."""
        chances = []
        for passage, named in zip(candidates, features(report, candidates), strict=True):
            learned = sum(self.weights.get(key, 0) * value for key, value in named.items())
            log_odds = prior_log_odds(passage) + (learned if passage in usual else max(learned, 0))
            chances.append(1 / (1 + math.exp(-log_odds)))
        return chances

    def know_study(self, report: Report) -> bool:
        return self.know(report.findings, _KNOWN_SHARE_OF_STUDY)

    def know(self, text: str, share: float = _KNOWN_SHARE) -> bool:
        """Whether the source writes such text. No habit excuses a finding that it never sees."""
        named = (text[t.start : t.end] for t in terms(text) if t.kind in _SUBJECTS)
        keys = _hashed(_scaled("word", words(" ".join(named)), 1))
        return sum(key in self.weights for key in keys) >= share * max(1, len(keys))


def prior_log_odds(passage: Passage) -> float:
    """Before any of the source's reports has been seen."""
    reading = passage.reading
    chance = 0.02 + 0.2 * reading.abnormal + 0.5 * reading.significant + 0.15 * reading.urgent
    return math.log(chance / (1 - chance))


def features(report: Report, candidates: Sequence[Passage]) -> list[Features]:
    weight = [each.reading.significant + each.reading.urgent for each in candidates]
    ranks = np.argsort(np.argsort(weight, kind="stable")[::-1]).tolist()
    study = {
        "bias": 1.0,
        "candidates": math.log(len(candidates) or 1),
        "weightiest": max(weight, default=0),
        f"modality {report.modality.lower()}": 0.5,
        **{f"body part {word}": 0.5 for word in words(report.body_part)},
        **_scaled("phrase", bigrams(words(report.findings)), _PHRASES_NORM),
    }
    shared, asked = _hashed(study), {term.value for term in terms(report.background)}
    rows, earlier = [], set[str]()
    for at, passage in enumerate(candidates):
        named = {each.finding for each in passage.findings}
        found = terms(passage.text)
        own = {
            **{head: float(getattr(passage.reading, head)) for head in _HEADS},
            "below the weightiest": max(weight) - weight[at],
            "rank": math.log1p(ranks[at]),
            "position": math.log1p(at),
            "length": math.log1p(len(found)) - 2.5,
            "repeats": float(bool(named) and named <= earlier),
            "names nothing": float(not named),
            "asked about": float(
                any(t.value in asked for t in found if t.kind in ("finding", "anatomy"))
            ),
            **{f"finding {name}": 1.0 for name in named},
            **{f"tier {each.tier}": 1.0 for each in passage.findings},
            **{f"kind {term.kind}": 0.7 for term in found},
            **{f"{t.kind} {t.value}": 1.0 for t in found if t.kind in ("grade", "change")},
            **_scaled("word", words(passage.text), _WORDS_NORM),
        }
        rows.append(shared | _hashed(own))
        earlier |= named
    return rows


def _scaled(kind: str, names: Sequence[str], norm: float) -> dict[str, float]:
    return dict.fromkeys((f"{kind} {name}" for name in names), norm / len({*names, ""}) ** 0.5)


def _hashed(named: dict[str, float]) -> Features:
    return {zlib.crc32(name.encode()): value for name, value in named.items()}
