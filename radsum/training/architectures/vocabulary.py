"""Trains only the embedding rows that the data uses; the rest keep their pretrained values."""

from collections.abc import Iterable, Sequence
from itertools import chain

import torch
from torch import Tensor, nn


class TrimmedVocabulary:
    """Shrinks a (possibly tied) embedding in place, and later puts the trained rows back."""

    def __init__(self, embedding: nn.Embedding, used: Iterable[int] | None) -> None:
        self._full = embedding.weight.data
        self._used = torch.tensor(sorted(set(range(len(self._full)) if used is None else used)))
        self._indices = torch.full((len(self._full),), -1)
        self._indices[self._used] = torch.arange(len(self._used))
        embedding.weight.data = self._full[self._used]

    def pack(self, sequences: Sequence[Sequence[int]]) -> Tensor:
        """The sequences end to end, in the trimmed numbering."""
        return self._indices[torch.tensor(list(chain.from_iterable(sequences)))]

    def restore(self, trained: Tensor) -> Tensor:
        return self._full.index_copy(0, self._used, trained.to(self._full.dtype))
