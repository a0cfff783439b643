"""Fits the reader's linear half."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from ..inference.ngrams import BUCKETS, WEIGHTS_FILE, buckets
from .examples.load import Example
from .examples.targets import targets

_INVERSE_PENALTY = 20


def fit_ngrams(examples: Sequence[Example], folder: Path) -> None:
    """On labelled examples alone, so that it holds no phrase of any report."""
    rows = [buckets(each.sentence) for each in examples]
    sizes = np.array([len(row) for row in rows])
    inputs = sparse.csr_matrix(
        (np.repeat(sizes**-0.5, sizes), np.concatenate(rows), [0, *sizes.cumsum()]),
        shape=(len(rows), BUCKETS),
    )
    columns = []
    for answers in zip(*(targets(each.label) for each in examples), strict=True):
        model = LogisticRegression(
            C=_INVERSE_PENALTY, solver="liblinear", dual=True, random_state=0
        )
        model.fit(inputs, answers)
        columns.append([*model.coef_[0], *model.intercept_])
    np.save(folder / WEIGHTS_FILE, np.array(columns, np.float16).T)
