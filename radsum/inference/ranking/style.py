"""Predicts, from how findings are worded, which words their author's impression will have.

Radiologists dictate from personal templates, so the wording of the findings gives away the wording
of the impression. A ridge regression learns this. It equals a weighted vote of similar training
reports, yet keeps only weights between the terms that `shared_terms` allows. These are stored as
text, which can be inspected: a hash would hide no name from someone with a list of names to try.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...report import Report
from ..backends.inputs import tidy
from ..clinical.sentences import split_sentences
from ..clinical.words import bigrams, shared_terms, words

_TOKEN = re.compile(r"\w+|[^\w\s]")
_NORMAL = re.compile(r"\b(?:no|not|nothing|without|negative|normal|unremarkable|clear)\b", re.I)
_LONGEST_CUE = 3
_RIDGE = 0.4
TYPICAL_WORDS = 8
# These bound the regression's time and size; a source's templates are learned well within them.
_MOST_REPORTS, _MOST_CUES, _MOST_TERMS, _MOST_WORDINGS = 6000, 12_000, 1500, 200

Expected = dict[str, float]


def terms_of(text: str) -> list[str]:
    """The words and word pairs that ROUGE counts. A repeat is a term of its own."""
    tokens = words(text)
    counts = Counter(tokens + bigrams(tokens))
    return [term + "+" * use for term, count in counts.items() for use in range(count)]


def term_weight(text: str) -> float:
    """What matching one term of this reference adds to the F1 of an output of typical length."""
    return 2 / (TYPICAL_WORDS + len(words(text)))


def _cues(findings: str, background: str) -> set[str]:
    """Case and punctuation are kept, as they tell authors apart."""
    cues = {f"sentence {findings[start:end]}" for start, end in split_sentences(findings)}
    for section, text, longest in (("f", findings, _LONGEST_CUE), ("b", background, 2)):
        tokens = ["^", *_TOKEN.findall(text), "$"]
        for size in range(1, longest + 1):
            starts = range(len(tokens) - size + 1)
            cues.update(" ".join([section, *tokens[at : at + size]]) for at in starts)
    return cues


def _commonest(counts: Mapping[str, int], most: int) -> list[str]:
    return sorted(counts, key=lambda term: -counts[term])[:most]


def _wording(report: Report) -> list[str]:
    """It is offered for other patients, so each of its sentences must call something normal."""
    text = tidy(report.impression).rstrip(". ") + "."
    normal = [_NORMAL.search(text, start, end) for start, end in split_sentences(text)]
    return [text] if normal and all(normal) else []


@dataclass(frozen=True, repr=False)
class Style:
    cues: Mapping[str, int]
    rarity: NDArray[Any]  # By cue.
    terms: Sequence[str]
    weights: NDArray[Any]  # By cue and term; the last column is for a term that is always there.
    usual: NDArray[Any]  # The mean of each column.
    wordings: Sequence[str]  # Whole normal impressions that many patients share.

    @classmethod
    def learn(cls, reports: Sequence[Report]) -> "Style":
        reports = reports[:: -(-len(reports) // _MOST_REPORTS)]
        counts = shared_terms(reports, lambda report: _cues(report.findings, report.background))
        cues = {cue: index for index, cue in enumerate(_commonest(counts, _MOST_CUES))}
        rarity = np.array([1 + np.log(len(reports) / counts[cue]) for cue in cues], np.float32)
        terms = _commonest(shared_terms(reports, lambda r: terms_of(r.impression)), _MOST_TERMS)
        columns = {term: index for index, term in enumerate(terms)}
        inputs = np.zeros((len(reports), len(cues)), np.float32)
        targets = np.zeros((len(reports), len(terms) + 1), np.float32)
        for row, report in enumerate(reports):
            indices, values = _features(cues, rarity, report.findings, report.background)
            inputs[row, indices] = values
            used = [columns[term] for term in terms_of(report.impression) if term in columns]
            targets[row, [*used, -1]] = term_weight(report.impression)
        usual = targets.mean(axis=0)
        kernel = inputs @ inputs.T + _RIDGE * np.eye(len(reports), dtype=np.float32)
        weights = inputs.T @ np.linalg.solve(kernel, targets - usual)
        wordings = _commonest(shared_terms(reports, _wording), _MOST_WORDINGS)
        return cls(cues, rarity, terms, weights.astype(np.float16), usual, wordings)

    def expect(self, findings: str, background: str) -> tuple[Expected, float]:
        """Each term's expected weight in the reference, and the weight of a certain one."""
        indices, values = _features(self.cues, self.rarity, findings, background)
        *weights, certain = (
            self.usual + np.einsum("c,ct->t", values, self.weights[indices])
        ).tolist()
        return dict(zip(self.terms, weights, strict=True)), certain

    def save(self, path: Path) -> None:
        texts = {"cues": [*self.cues], "terms": self.terms, "wordings": self.wordings}
        arrays: dict[str, Any] = {name: np.array(items, str) for name, items in texts.items()}
        np.savez_compressed(
            path, rarity=self.rarity, weights=self.weights, usual=self.usual, **arrays
        )

    @classmethod
    def load(cls, path: Path) -> "Style":
        with np.load(path) as stored:
            return cls(
                cues={cue: index for index, cue in enumerate(stored["cues"].tolist())},
                rarity=stored["rarity"],
                terms=stored["terms"].tolist(),
                weights=stored["weights"].astype(np.float32),
                usual=stored["usual"],
                wordings=stored["wordings"].tolist(),
            )


def _features(
    cues: Mapping[str, int], rarity: NDArray[Any], findings: str, background: str
) -> tuple[list[int], NDArray[Any]]:
    indices = sorted(cues[cue] for cue in _cues(findings, background) if cue in cues)
    values = rarity[indices]
    return indices, values / (np.linalg.norm(values) or 1)
