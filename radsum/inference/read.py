"""The learned reader: says of each sentence whether it is abnormal, and how urgent."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .backends.runtime import Classifier
from .clinical.mentions import find_mentions
from .clinical.terms import terms


class Reading(NamedTuple):
    """Probabilities. What is urgent is significant too, and what is significant is abnormal."""

    normal: float
    abnormal: float
    significant: float
    urgent: float
    limited: float  # The study, or part of it, could not be judged.
    unreadable: float  # Another language, or cut off.
    embedding: NDArray[np.float32]


HEADS = Reading._fields[:-1]
_MOST_REMEMBERED = 4096


def reader_input(text: str) -> str:
    """The sentence after a hint from the word lists, which know terms that the encoder doesn't."""
    hints = {each.tier if each.asserted else "denied" for each in find_mentions(text)}
    hints |= {term.kind for term in terms(text)} & {"normal", "unknown"}
    return f"{' '.join(sorted(hints))} | {text}"


class Reader:
    def __init__(self, folder: Path) -> None:
        self._classifier = Classifier(folder)
        self._known: dict[str, Reading] = {}  # Templates repeat most sentences.

    def read(self, texts: Iterable[str]) -> dict[str, Reading]:
        found = {text: self._known.get(text) for text in texts}
        new = [text for text, reading in found.items() if reading is None]
        windows = self._classifier.windows([*map(reader_input, new)])
        fresh = dict(zip(new, map(self._reading, windows), strict=True))
        if len(self._known) > _MOST_REMEMBERED:
            self._known = {}
        self._known.update(fresh)
        return {text: reading or fresh[text] for text, reading in found.items()}

    def _reading(self, windows: Sequence[NDArray[np.float32]]) -> Reading:
        """A text too long for one pass is as abnormal as its worst part."""
        chances = 1 / (1 + np.exp(-np.array([self._classifier.head(each) for each in windows])))
        _, abnormal, significant, urgent, limited, unreadable = chances.max(axis=0).tolist()
        significant = max(significant, urgent)
        return Reading(
            float(chances[:, 0].min()),
            max(abnormal, significant),
            significant,
            urgent,
            limited,
            unreadable,
            windows[int(chances[:, HEADS.index("significant")].argmax())],
        )
