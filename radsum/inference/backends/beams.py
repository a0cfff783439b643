"""Beam search that narrows as the model grows sure."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from .settings import DecodingSettings

END = 0  # The end token's index in the vocabulary.

Choices = Iterable[tuple[int, float]]  # Next tokens with their log probabilities, likeliest first.


class Beam(NamedTuple):
    tokens: tuple[int, ...]
    log_probability: float


class Search:
    """One text's search. Its caller runs the model, and so can batch several searches."""

    def __init__(self, settings: DecodingSettings, max_tokens: int) -> None:
        self.live = [Beam((), 0.0)]
        self._settings, self._max_tokens = settings, max_tokens
        self._finished: list[Beam] = []
        self._banned: list[list[int]] = [[]]

    @property
    def wanted(self) -> int:
        """How many choices `advance` may need for one live beam."""
        return self._settings.beams + 1 + max(map(len, self._banned))

    def advance(self, choices: Iterable[Choices]) -> list[int]:
        """Takes each live beam's choices; gives the parents of the new ones, or none at the end."""
        settings, grown, parents = self._settings, list[Beam](), []
        for rank, (parent, token, total) in enumerate(self._best(choices)):
            beam = Beam((*self.live[parent].tokens, token), total)
            if token != END and len(beam.tokens) < self._max_tokens:
                if len(grown) < settings.beams:
                    grown.append(beam)
                    parents.append(parent)
            elif rank < settings.beams:
                self._finished.append(beam)
        self.live = grown if len(self._finished) < settings.beams else []
        self._banned = [_repeats(beam.tokens, settings.no_repeat_ngram) for beam in self.live]
        return parents[: len(self.live)]

    def result(self) -> list[Beam]:
        """The finished beams, best first. One that the length limit cut has no END."""
        penalty = self._settings.length_penalty

        def score(beam: Beam) -> float:
            # As in transformers, the start token counts.
            return float(beam.log_probability / (len(beam.tokens) + 1) ** penalty)

        return sorted(self._finished, key=score, reverse=True)[: self._settings.beams]

    def _best(self, choices: Iterable[Choices]) -> Iterator[tuple[int, int, float]]:
        margin, found = self._settings.margin or math.inf, []
        top = max((beam.log_probability for beam in self._finished), default=-math.inf)
        for parent, (beam, own) in enumerate(zip(self.live, choices, strict=True)):
            for token, log_probability in own:
                total = beam.log_probability + log_probability
                if total <= top - margin:
                    break
                if token not in self._banned[parent]:
                    found.append((parent, token, total))
                    top = max(top, total)
        found.sort(key=lambda each: -each[2])
        return islice((each for each in found if each[2] > top - margin), 2 * self._settings.beams)


def _repeats(tokens: tuple[int, ...], size: int) -> list[int]:
    """The tokens that would complete an n-gram of `size` for the second time."""
    starts = range(len(tokens) - size + 1 if size else 0)
    tail = tokens[len(tokens) - size + 1 :]
    return [tokens[at + size - 1] for at in starts if tokens[at : at + size - 1] == tail]
