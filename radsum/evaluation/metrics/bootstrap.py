"""The bootstrap over reports, as matrix products."""

from collections.abc import Sequence

import numpy as np

from .scores import Statistics, Values

_DRAWS_AT_ONCE = 4_000_000


def resample(systems: Sequence[Statistics], resamples: int) -> list[Statistics]:
    """Each system's sums, one row per resample. All get the same draws, so they are paired.

    The seed is fixed: the same outputs always give the same interval and the same verdict.
    """
    size = len(systems[0]["reports"])
    random = np.random.default_rng(0)
    sums = [
        {name: np.empty((resamples, *values.shape[1:])) for name, values in system.items()}
        for system in systems
    ]
    step = max(1, _DRAWS_AT_ONCE // size)
    for start in range(0, resamples, step):
        rows = min(step, resamples - start)
        draws = random.integers(size, size=(rows, size)) + size * np.arange(rows)[:, None]
        weights = np.bincount(draws.ravel(), minlength=rows * size).reshape(rows, size)
        weights = weights.astype(np.float64)
        for system, summed in zip(systems, sums, strict=True):
            for name, values in system.items():
                summed[name][start : start + rows] = weights @ values.astype(np.float64)
    return list(sums)


def quantile(values: Values, share: float) -> float:
    """A quantile of the resamples in which the score is defined."""
    return float(np.quantile(values[np.isfinite(values)], share))
