"""Attention over sequences laid end to end, computed on padded blocks of like length."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

Lengths = Sequence[int]

# A CPU pays for padding, and compiles a kernel for each new shape. A GPU pays for each call.
_ROW_STEP, _WIDTH_STEP = 16, 32
_MOST_WEIGHTS_KEPT = 256**2


def spare_rows(lengths: Lengths) -> int:
    """Rows that follow the last sequence. They stand for padding, and must not reach the loss."""
    return _ROW_STEP - sum(lengths) % _ROW_STEP


class Attention:
    """One batch's plan, which all layers share. Tensors are by row, head and feature."""

    def __init__(
        self,
        queries: Lengths,
        keys: Lengths,
        heads: int,
        device: torch.device,
        causal: bool = False,
    ) -> None:
        self._fused = device.type == "cuda"
        groups: defaultdict[int, list[int]] = defaultdict(list)
        for place, length in enumerate(keys):
            groups[0 if self._fused else _round_up(length, _WIDTH_STEP)].append(place)
        members = list(groups.values())
        self._queries = _Blocks(queries, members, heads, device)
        self._keys = self._queries if keys is queries else _Blocks(keys, members, heads, device)
        self._hidden = []
        for group, width in zip(members, self._keys.widths, strict=True):
            ends = torch.tensor([keys[place] for place in group]).view(-1, 1, 1, 1)
            if causal:
                ends = torch.arange(1, width + 1).view(1, 1, -1, 1)
            self._hidden.append(torch.where(torch.arange(width) < ends, 0, -torch.inf).to(device))

    def __call__(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        blocks = self._queries.spread(query), self._keys.spread(key), self._keys.spread(value)
        return self._queries.gather(list(map(self._attend, *blocks, self._hidden)))

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, hidden: Tensor) -> Tensor:
        parts = query, key, value, hidden.to(query.dtype)
        if self._fused or query.dtype == torch.float32:
            return functional.scaled_dot_product_attention(*parts)
        if query.shape[2] * key.shape[2] <= _MOST_WEIGHTS_KEPT:
            return _by_products(*parts)
        output: Tensor = checkpoint(_by_products, *parts, use_reentrant=False)
        return output


def _by_products(query: Tensor, key: Tensor, value: Tensor, hidden: Tensor) -> Tensor:
    """In bf16, several times as fast as the CPU's fused kernel."""
    return torch.add(hidden, query @ key.mT, alpha=query.shape[-1] ** -0.5).softmax(-1) @ value


def _round_up(length: int, step: int) -> int:
    return -(-length // step) * step


class _Blocks:
    """Moves each token's heads to one block for each group, by sequence, head and position."""

    def __init__(
        self, lengths: Lengths, groups: Sequence[Sequence[int]], heads: int, device: torch.device
    ) -> None:
        starts = [0, *accumulate(lengths)]
        self._heads, rows = heads, starts[-1] * heads
        longest = [max(lengths[place] for place in group) for group in groups]
        longest[-1] += 1  # So the very last place is padding, which the spare rows take.
        self.widths = [_round_up(length, _WIDTH_STEP) for length in longest]
        pieces = []
        for group, width in zip(groups, self.widths, strict=True):
            piece = np.full((len(group), heads, width), rows)
            for member, place in zip(piece, group, strict=True):
                own = np.arange(starts[place] * heads, starts[place + 1] * heads)
                member[:, : lengths[place]] = own.reshape(-1, heads).T
            pieces.append(piece.ravel())
        self._sizes = [len(piece) for piece in pieces]
        sources = np.concatenate(pieces)
        places = np.full(rows + spare_rows(lengths) * heads, len(sources) - 1)
        real = np.flatnonzero(sources < rows)
        places[sources[real]] = real
        self._sources, self._places = (
            torch.from_numpy(index).to(device) for index in (sources, places)
        )

    def spread(self, packed: Tensor) -> list[Tensor]:
        rows = _move(packed.flatten(0, 1), self._sources, self._places)
        return [
            block.view(-1, self._heads, width, rows.shape[1])
            for block, width in zip(rows.split(self._sizes), self.widths, strict=True)
        ]

    def gather(self, blocks: Sequence[Tensor]) -> Tensor:
        rows = torch.cat([block.flatten(0, 2) for block in blocks])
        return _move(rows, self._places, self._sources).view(-1, self._heads, rows.shape[1])


class _Move(torch.autograd.Function):
    """Picks rows. Only those with no gradient repeat, so gradients are picked too, not added up."""

    @staticmethod
    def forward(context: Any, rows: Tensor, there: Tensor, back: Tensor) -> Tensor:
        context.back = back
        return rows.index_select(0, there)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient.index_select(0, context.back), None, None


_move: Callable[[Tensor, Tensor, Tensor], Tensor] = _Move.apply
