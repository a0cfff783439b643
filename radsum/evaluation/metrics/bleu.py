"""Corpus BLEU from sacrebleu's counts, on a scale of 0 to 1, for many resamples at once."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from sacrebleu.metrics.bleu import BLEU


@cache
def _sacrebleu() -> "BLEU":
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(force=True)


def signature() -> str:
    counts("", "")  # sacrebleu learns the number of references by scoring.
    return str(_sacrebleu().get_signature())


def counts(reference: str, output: str) -> list[int]:
    """The two lengths, then the matched and the written n-grams of each of four orders."""
    score = _sacrebleu().corpus_score([output], [[reference]])
    return [score.sys_len, score.ref_len, *score.counts, *score.totals]


def from_counts(sums: NDArray[Any]) -> NDArray[np.float64]:
    written, wanted, matched, grams = sums[..., 0], sums[..., 1], sums[..., 2:6], sums[..., 6:]
    missed = matched == 0
    smoothed = np.where(missed, 0.5 ** missed.cumsum(axis=-1), matched)
    precision = np.exp(np.log(smoothed / np.maximum(grams, 1)).mean(axis=-1))
    brevity = np.exp(np.minimum(0, 1 - wanted / np.maximum(written, 1)))
    return np.where(missed.all(axis=-1) | (grams[..., -1] == 0), 0.0, brevity * precision)
