"""Scores candidates by their expected overlap with the impression that the source would write."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..clinical.words import bigrams, words


def overlap_table(texts: Sequence[str], others: Sequence[str]) -> NDArray[np.float64]:
    """The mean of word F1 and word-pair F1, for each text against each other."""
    tokens = [words(text) for text in (*texts, *others)]
    tables = [_f1_table(terms, len(texts)) for terms in (tokens, list(map(bigrams, tokens)))]
    return (tables[0] + tables[1]) / 2


def _f1_table(terms: Sequence[Sequence[str]], rows: int) -> NDArray[np.float64]:
    # A term's second use is a column of its own, so a product counts clipped matches.
    columns: dict[tuple[str, int], int] = {}
    places = [
        [
            columns.setdefault((term, use), len(columns))
            for term, count in Counter(text).items()
            for use in range(count)
        ]
        for text in terms
    ]
    present = np.zeros((len(terms), len(columns)))
    for row, used in enumerate(places):
        present[row, used] = 1
    sizes = present.sum(axis=1)
    matches = np.einsum("ik,jk->ij", present[:rows], present[rows:])
    table: NDArray[np.float64] = 2 * matches / np.maximum(sizes[:rows, None] + sizes[rows:], 1)
    return table
