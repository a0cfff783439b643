"""The length study: do outputs vary in length as the references do, and what does it cost?"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ...inference.clinical.sentences import split_sentences
from ...inference.clinical.words import words
from ..results import LengthStudy, OverlapRow
from .rouge import overlaps

_BINS = 12


def study_lengths(references: Sequence[str], outputs: Sequence[str]) -> LengthStudy:
    lengths = np.array([[len(words(text)) for text in texts] for texts in (references, outputs)])
    # The last bin is open, so that one very long impression doesn't flatten the rest.
    width = int(np.quantile(lengths, 0.98)) // _BINS + 1
    starts = range(0, width * _BINS, width)
    names = [f"{start}-{start + width - 1}" if width > 1 else str(start) for start in starts]
    wanted, written = (
        tuple(np.bincount(np.minimum(row // width, _BINS), minlength=_BINS + 1).tolist())
        for row in lengths
    )
    cut = [_cut_like(*pair) for pair in zip(references, outputs, strict=True)]
    return LengthStudy(
        bins=(*names, f"{width * _BINS}+"),
        references=wanted,
        outputs=written,
        overlap=(_overlap("whole", references, outputs), _overlap("cut", references, cut)),
    )


def _cut_like(reference: str, output: str) -> str:
    """The output, cut to the reference's number of sentences."""
    kept = split_sentences(output)[: len(split_sentences(reference))]
    return output[: kept[-1][1]] if kept else ""


def _overlap(
    name: Literal["whole", "cut"], references: Sequence[str], outputs: Sequence[str]
) -> OverlapRow:
    means = np.mean([overlaps(*pair) for pair in zip(references, outputs, strict=True)], axis=0)
    return OverlapRow(
        outputs=name,
        rouge1_precision=means[0, 0],
        rouge1_recall=means[0, 1],
        rouge_l_precision=means[2, 0],
        rouge_l_recall=means[2, 1],
    )
