"""Which conditions an impression had to keep, dropped, stated and made up."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...inference.clinical.observations import NO_FINDING, OBSERVATIONS, Labeler, binary

Flags = NDArray[np.bool_]  # One row per text, one column per observation.

CONDITIONS = tuple(name for name in OBSERVATIONS if name != NO_FINDING)
_IS_CONDITION = np.array([name in CONDITIONS for name in OBSERVATIONS])

# CheXpert's hierarchy. Findings that state a kind support its general name, never the reverse.
_KINDS = {
    "Lung Opacity": ("Atelectasis", "Consolidation", "Edema", "Lung Lesion", "Pneumonia"),
    "Consolidation": ("Pneumonia",),
    "Enlarged Cardiomediastinum": ("Cardiomegaly",),
}


def columns(names: Sequence[str]) -> list[int]:
    return [OBSERVATIONS.index(name) for name in names]


class FlagReader:
    """Labels each distinct text once."""

    def __init__(self, labeler: Labeler) -> None:
        self._labeler = labeler
        self._known: dict[str, tuple[bool, ...]] = {}

    def __call__(self, texts: Sequence[str]) -> Flags:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, map(binary, self._labeler.label(new)), strict=True))
        rows = [self._known[text] for text in texts]
        return np.array(rows, dtype=bool).reshape(len(texts), len(OBSERVATIONS))


def agreement(reference: Flags, output: Flags) -> dict[str, Flags]:
    return {"agreed": reference & output, "in_reference": reference, "in_output": output}


def faithfulness(findings: Flags, reference: Flags, output: Flags) -> dict[str, Flags]:
    expected = findings & reference & _IS_CONDITION
    stated = output & _IS_CONDITION
    supported = findings.copy()
    for general, kinds in _KINDS.items():
        supported[:, OBSERVATIONS.index(general)] |= findings[:, columns(kinds)].any(axis=1)
    return {
        "expected": expected,
        "omitted": expected & ~output,
        "stated": stated,
        "unsupported": stated & ~supported,
    }
