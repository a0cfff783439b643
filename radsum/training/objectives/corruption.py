"""The four pretraining tasks. Each turns a window into an input and a target."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.random import Generator

from ...inference.clinical.words import words
from ..settings.parts import PretrainSettings

Tokens = list[int]


@dataclass(frozen=True)
class Window:
    sentences: Sequence[str]
    tokens: Sequence[Tokens]


def central_sentences(sentences: Sequence[str], count: int) -> list[int]:
    """The indices of the `count` sentences with the best ROUGE-1 F1 against the rest.

    A sentence and its rest always add up to the document, so F1 is twice their overlap over
    the document's length: overlap alone ranks them, in time linear in that length.
    """
    bags = [Counter(words(sentence)) for sentence in sentences]
    whole = Counter(chain.from_iterable(bag.elements() for bag in bags))
    overlaps = [sum(min(own, whole[word] - own) for word, own in bag.items()) for bag in bags]
    return sorted(sorted(range(len(bags)), key=lambda index: -overlaps[index])[:count])


class Corruptor:
    def __init__(self, settings: PretrainSettings, mask: int) -> None:
        self._settings = settings
        self._mask = mask
        self.shares = {task: share for task, share in settings.tasks if share}

    def pick(self, random: Generator) -> str:
        shares = np.array(list(self.shares.values()))
        return list(self.shares)[random.choice(len(shares), p=shares / shares.sum())]

    def apply(self, task: str, window: Window, random: Generator) -> tuple[Tokens, Tokens]:
        # The other tasks need a second sentence to work from.
        if task == "infilling" or len(window.tokens) < 2:
            return self._infill(window, random)
        return {
            "gap_sentences": self._mask_sentences,
            "permutation": self._permute,
            "next_segment": self._split,
        }[task](window, random)

    def _infill(self, window: Window, random: Generator) -> tuple[Tokens, Tokens]:
        text = _joined(window.tokens)
        hidden = max(1, round(len(text) * self._settings.mask_share))
        spans: list[int] = []
        while sum(spans) < hidden:
            spans.append(min(int(random.poisson(self._settings.mean_span)), hidden - sum(spans)))
        # Spans go into distinct gaps between kept tokens, so no two masks touch.
        gaps = len(text) - hidden + 1
        spans = spans[:gaps]
        kept_before = np.sort(random.choice(gaps, len(spans), replace=False))
        source: Tokens = []
        read = kept = 0
        for span, before in zip(spans, kept_before.tolist(), strict=True):
            source += [*text[read : read + before - kept], self._mask]
            read, kept = read + before - kept + span, before
        return source + text[read:], text

    def _mask_sentences(self, window: Window, random: Generator) -> tuple[Tokens, Tokens]:
        total = len(window.tokens)
        count = min(total - 1, max(1, round(total * random.uniform(*self._settings.gap_share))))
        chosen = central_sentences(window.sentences, count)
        source = list(window.tokens)
        for index in chosen:
            source[index] = [self._mask]
        return _joined(source), _joined([window.tokens[index] for index in chosen])

    def _permute(self, window: Window, random: Generator) -> tuple[Tokens, Tokens]:
        order = random.permutation(len(window.tokens)).tolist()
        return _joined([window.tokens[index] for index in order]), _joined(window.tokens)

    def _split(self, window: Window, random: Generator) -> tuple[Tokens, Tokens]:
        cut = int(random.integers(1, len(window.tokens)))
        return [*_joined(window.tokens[:cut]), self._mask], _joined(window.tokens[cut:])


def _joined(sentences: Sequence[Tokens]) -> Tokens:
    return list(chain.from_iterable(sentences))
