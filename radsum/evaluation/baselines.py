"""What a model must beat: the commonest impression, and the most similar report's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from ..inference.clinical.words import words
from ..report import Report

Training = Mapping[str, Sequence[Report]]  # By source.
Baseline = Callable[[Sequence[Report], Sequence[Report]], list[str]]

_QUERIES_AT_ONCE = 64


def constant(training: Sequence[Report], reports: Sequence[Report]) -> list[str]:
    return [_commonest(report.impression for report in training)] * len(reports)


def nearest(training: Sequence[Report], reports: Sequence[Report]) -> list[str]:
    """The impression written for the most similar findings, by TF-IDF cosine."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    written: defaultdict[str, list[str]] = defaultdict(list)
    for report in training:
        written[_wording(report.findings)].append(report.impression)
    if not any(written):
        return constant(training, reports)
    vectorizer = TfidfVectorizer(analyzer=str.split, dtype=np.float32)
    known = vectorizer.fit_transform(written)
    queries = vectorizer.transform([_wording(report.findings) for report in reports])
    impressions = list(written.values())
    chosen: list[int] = []
    for start in range(0, len(reports), _QUERIES_AT_ONCE):
        # Nearly every pair of reports shares a word, so a dense product is the faster one.
        similarity = known @ queries[start : start + _QUERIES_AT_ONCE].T.toarray()
        chosen.extend(similarity.argmax(axis=0).tolist())
    answers = {row: _commonest(impressions[row]) for row in set(chosen)}
    return [answers[row] for row in chosen]


BASELINES: dict[str, Baseline] = {"constant": constant, "nearest": nearest}


def by_source(
    baseline: Baseline, training: Training, reports: Sequence[Report], sources: Sequence[str]
) -> list[str]:
    """Each report is answered from its own source's training reports, or else from all."""
    outputs = [""] * len(reports)
    for source, rows in rows_by(sources).items():
        known = training.get(source) or list(chain.from_iterable(training.values()))
        for row, output in zip(rows, baseline(known, [reports[row] for row in rows]), strict=True):
            outputs[row] = output
    return outputs


def seen(training: Training, reports: Sequence[Report]) -> list[bool]:
    """Whether each report's findings also stand, word for word, in a training report."""
    asked = [_wording(report.findings) for report in reports]
    known = (_wording(report.findings) for report in chain.from_iterable(training.values()))
    shared = set(asked).intersection(known)
    return [findings in shared for findings in asked]


def rows_by(names: Iterable[str]) -> dict[str, list[int]]:
    """The rows that have each name, in order of name."""
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for row, name in enumerate(names):
        rows[name].append(row)
    return dict(sorted(rows.items()))


def _commonest(impressions: Iterable[str]) -> str:
    """The usual spelling of the commonest wording, whatever its case and punctuation."""
    spellings = Counter(impressions)
    wordings: Counter[str] = Counter()
    for spelling, count in spellings.items():
        wordings[_wording(spelling)] += count
    return max(spellings, key=lambda spelling: (wordings[_wording(spelling)], spellings[spelling]))


def _wording(text: str) -> str:
    return " ".join(words(text))
