"""Dropout that is cheap on a CPU, where drawing a number for each unit is slow."""

from functools import cache

import torch
from torch import Tensor, nn

_PATTERNS = 4096


class PatternDropout(nn.Dropout):
    """Each token gets one of a fixed set of masks, at random."""

    def forward(self, hidden: Tensor) -> Tensor:
        if not hidden.is_cpu or not (self.training and self.p):
            return super().forward(hidden)
        patterns = _patterns(hidden.shape[-1], self.p, hidden.dtype)
        chosen = torch.randint(_PATTERNS, hidden.shape[:-1])
        return hidden * nn.functional.embedding(chosen, patterns)


@cache
def _patterns(width: int, share: float, dtype: torch.dtype) -> Tensor:
    draws = torch.rand(_PATTERNS, width, generator=torch.Generator().manual_seed(0))
    return ((draws >= share) / (1 - share)).to(dtype)
