"""Scores as functions of summed statistics. Leading axes, such as resamples, pass through.

A score with nothing to count, such as omissions among normal reports, is NaN.
"""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...inference.clinical.observations import NO_FINDING
from . import bleu
from .conditions import CONDITIONS, columns

Values = NDArray[Any]
Statistics = Mapping[str, Values]

_SHARED = ("Cardiomegaly", "Lung Opacity", "Pneumonia", "Atelectasis", "Pleural Effusion")
FACTUAL = (*_SHARED, "Lung Lesion", NO_FINDING)
CHEXBERT = (*_SHARED, "Edema", NO_FINDING)
ROUGES = ("rouge1", "rouge2", "rougeL")
_FROM_MODELS = ("bertscore", "radgraph")


def totals(statistics: Statistics) -> Statistics:
    return {name: values.sum(axis=0) for name, values in statistics.items()}


def scores(sums: Statistics) -> dict[str, Values]:
    """Every score, by name."""
    found = {
        **{name: mean_rouge(sums, name) for name in ROUGES},
        "bleu": bleu.from_counts(sums["bleu"]),
        **{name: sums[name] / sums["reports"] for name in _FROM_MODELS if name in sums},
        "factual_f1": macro_f1(sums, [[name] for name in FACTUAL]),
        "chexbert_f1": macro_f1(sums, [[name] for name in CHEXBERT]),
    }
    members = np.stack([found[name] for name in harmonic_members(sums)])
    with np.errstate(divide="ignore"):
        found["harmonic_mean"] = len(members) / (1 / np.maximum(members, 0)).sum(axis=0)
    return found | {
        "omitted": omitted_rate(sums),
        "unsupported": unsupported_rate(sums),
        "omitted_conditions": omitted_conditions(sums),
        "unsupported_conditions": unsupported_conditions(sums),
        "length_ratio": length_ratio(sums),
    }


def mean_rouge(sums: Statistics, name: str) -> Values:
    return ratio(sums["rouge"][..., ROUGES.index(name)], sums["reports"])


def length_ratio(sums: Statistics) -> Values:
    return ratio(sums["output_words"], sums["reference_words"])


def omitted_rate(sums: Statistics) -> Values:
    return ratio(sums["omitted_findings"], sums["expected_findings"])


def unsupported_rate(sums: Statistics) -> Values:
    return ratio(sums["unsupported_findings"], sums["stated_findings"])


def omitted_conditions(sums: Statistics, conditions: Sequence[str] = CONDITIONS) -> Values:
    return ratio(count(sums, "omitted", conditions), count(sums, "expected", conditions))


def unsupported_conditions(sums: Statistics) -> Values:
    return ratio(count(sums, "unsupported", CONDITIONS), count(sums, "stated", CONDITIONS))


def harmonic_members(available: Container[str]) -> list[str]:
    optional = [name for name in _FROM_MODELS if name in available]
    return ["rougeL", "bleu", *optional, "factual_f1", "chexbert_f1"]


def f1(sums: Statistics, observations: Sequence[str]) -> Values:
    """F1 of these observations counted together."""
    agreed, wanted, written = (
        count(sums, name, observations) for name in ("agreed", "in_reference", "in_output")
    )
    return ratio(2 * agreed, wanted + written)


def macro_f1(sums: Statistics, classes: Sequence[Sequence[str]]) -> Values:
    """Mean F1 of the classes that a reference or an output has."""
    each = np.stack([f1(sums, observations) for observations in classes])
    return ratio(np.nansum(each, axis=0), np.isfinite(each).sum(axis=0))


def count(sums: Statistics, name: str, observations: Sequence[str]) -> Values:
    return np.asarray(sums[name][..., columns(observations)].sum(axis=-1))


def ratio(part: Values, whole: Values) -> Values:
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), np.nan)
