"""ROUGE-1, ROUGE-2 and ROUGE-L with the values of `rouge-score` (stemmed, `rougeL`)."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from ...inference.clinical.words import words

SIGNATURE = "stemmer:porter|lcs:whole-text|mean:per-report-f1"


class RougeScore(NamedTuple):
    precision: float
    recall: float
    f1: float


def rouge(reference: str, output: str) -> tuple[float, float, float]:
    """The F1 of ROUGE-1, ROUGE-2 and ROUGE-L."""
    unigram, bigram, longest = overlaps(reference, output)
    return unigram.f1, bigram.f1, longest.f1


def overlaps(reference: str, output: str) -> tuple[RougeScore, RougeScore, RougeScore]:
    """Precision, recall and F1 of ROUGE-1, ROUGE-2 and ROUGE-L."""
    wanted, written = list(map(_stem, words(reference))), list(map(_stem, words(output)))
    return (
        _counted(wanted, written),
        _counted(list(pairwise(wanted)), list(pairwise(written))),
        _overlap(_longest_common(wanted, written), len(wanted), len(written)),
    )


@cache
def _porter() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer

    stem: Callable[[str], str] = PorterStemmer().stem
    return stem


@lru_cache(maxsize=200_000)
def _stem(word: str) -> str:
    return _porter()(word) if len(word) > 3 else word


def _counted(wanted: Sequence[Hashable], written: Sequence[Hashable]) -> RougeScore:
    left = Counter(wanted)
    shared = 0
    for gram in written:
        if left.get(gram):
            left[gram] -= 1
            shared += 1
    return _overlap(shared, len(wanted), len(written))


def _longest_common(first: Sequence[str], second: Sequence[str]) -> int:
    """Bit-parallel LCS length: one integer holds a whole row of the usual table."""
    masks: dict[str, int] = {}
    for index, word in enumerate(first):
        masks[word] = masks.get(word, 0) | 1 << index
    row = full = (1 << len(first)) - 1
    for word in second:
        matched = row & masks.get(word, 0)
        row = ((row + matched) | (row - matched)) & full
    return len(first) - row.bit_count()


def _overlap(shared: int, wanted: int, written: int) -> RougeScore:
    if not shared:
        return RougeScore(0.0, 0.0, 0.0)
    precision, recall = shared / written, shared / wanted
    return RougeScore(precision, recall, 2 * precision * recall / (precision + recall))
