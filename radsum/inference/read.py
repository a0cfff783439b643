"""The learned reader: says of each sentence whether it is abnormal, and how urgent."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .backends.runtime import Classifier
from .ngrams import WEIGHTS_FILE, buckets, hint


class Reading(NamedTuple):
    """Probabilities. What is urgent is significant too, and what is significant is abnormal."""

    normal: float
    abnormal: float
    significant: float
    urgent: float
    limited: float  # The study, or part of it, could not be judged.
    unreadable: float  # Another language, or cut off.

    @classmethod
    def of(cls, logits: NDArray[np.float32]) -> "Reading":
        """A text too long for one pass is as abnormal as the worst of its windows' rows."""
        chances = 1 / (1 + np.exp(-logits))
        _, abnormal, significant, urgent, limited, unreadable = chances.max(axis=0).tolist()
        significant = max(significant, urgent)
        normal = float(chances[:, 0].min())
        return cls(normal, max(abnormal, significant), significant, urgent, limited, unreadable)


HEADS = Reading._fields
_MOST_REMEMBERED = 4096


def encoder_input(text: str) -> str:
    return f"{hint(text)} | {text}"


class Reader:
    def __init__(self, folder: Path) -> None:
        self._encoder = Classifier(folder)
        self._ngrams = np.load(folder / WEIGHTS_FILE).astype(np.float32)
        self._known: dict[str, Reading] = {}  # Templates repeat most sentences.

    def read(self, texts: Iterable[str]) -> dict[str, Reading]:
        found = {text: self._known.get(text) for text in texts}
        new = [text for text, reading in found.items() if reading is None]
        windows = self._encoder.window_logits([*map(encoder_input, new)])
        fresh = dict(zip(new, map(self._reading, new, windows), strict=True))
        if len(self._known) > _MOST_REMEMBERED:
            self._known = {}
        self._known.update(fresh)
        return {text: reading or fresh[text] for text, reading in found.items()}

    def _reading(self, text: str, logits: NDArray[np.float32]) -> Reading:
        if len(logits) == 1:
            rows = self._ngrams[buckets(text)]
            logits = (logits + rows.sum(axis=0) / len(rows) ** 0.5 + self._ngrams[-1]) / 2
        return Reading.of(logits)
