"""Attention over sequences laid end to end.

FlashAttention takes them as they are. Where it can't run, they are padded to blocks of like length.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.backends.cuda import SDPAParams, can_use_flash_attention
from torch.nn import functional
from torch.nn.attention.varlen import varlen_attn
from torch.utils.checkpoint import checkpoint

Lengths = Sequence[int]

# A CPU pays for padding, and compiles a kernel for each new shape. A GPU pays for each call.
_ROW_STEP, _WIDTH_STEP = 16, 32
_MOST_WEIGHTS_KEPT = 256**2


def spare_rows(lengths: Lengths) -> int:
    """Rows that follow the last sequence. They stand for padding, and must not reach the loss."""
    return _ROW_STEP - sum(lengths) % _ROW_STEP


def positions(lengths: Lengths, device: torch.device) -> Tensor:
    """Each token's position in its own sequence."""
    return to_device(torch.from_numpy(np.concatenate([*map(np.arange, lengths)])), device)


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """A plain copy to a GPU would first wait for all the work that is queued there."""
    return tensor.to(device, non_blocking=True)


def flash_runs(query: Tensor) -> bool:
    """It needs half precision, and an Ampere or later GPU."""
    sample = query[None].transpose(1, 2)
    params = SDPAParams(sample, sample, sample, None, 0.0, False, False)
    return query.shape[-1] % 8 == 0 and can_use_flash_attention(params)


@dataclass
class Attention:
    """One batch's plan, which all layers share. Tensors are by row, head and feature."""

    queries: Lengths
    keys: Lengths
    heads: int
    device: torch.device
    causal: bool = False
    _kernel: Callable[[Tensor, Tensor, Tensor], Tensor] | None = field(default=None, init=False)

    def __call__(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        if self._kernel is None:
            self._kernel = _flash(self) if flash_runs(query) else _PaddedAttention(self)
        return self._kernel(query, key, value)


def _flash(plan: Attention) -> Callable[..., Any]:
    # The spare rows are one more sequence, since the kernel leaves rows outside any unwritten.
    queries, keys = ([*lengths, spare_rows(lengths)] for lengths in (plan.queries, plan.keys))
    query_offsets, key_offsets = (
        to_device(torch.tensor([0, *accumulate(lengths)], dtype=torch.int32), plan.device)
        for lengths in (queries, keys)
    )
    return partial(
        varlen_attn,
        cu_seq_q=query_offsets,
        cu_seq_k=key_offsets,
        max_q=max(queries),
        max_k=max(keys),
        window_size=(-1, 0) if plan.causal else (-1, -1),
    )


class _PaddedAttention:
    def __init__(self, plan: Attention) -> None:
        queries, keys, heads, device = plan.queries, plan.keys, plan.heads, plan.device
        self._fused = device.type != "cpu"
        groups: defaultdict[int, list[int]] = defaultdict(list)
        for index, length in enumerate(keys):
            groups[0 if self._fused else _round_up(length, _WIDTH_STEP)].append(index)
        members = list(groups.values())
        self._queries = _Blocks(queries, members, heads, device)
        self._keys = self._queries if keys is queries else _Blocks(keys, members, heads, device)
        self._masks = []
        for group, width in zip(members, self._keys.widths, strict=True):
            ends = torch.tensor([keys[index] for index in group]).view(-1, 1, 1, 1)
            if plan.causal:
                ends = torch.arange(1, width + 1).view(1, 1, -1, 1)
            mask = torch.where(torch.arange(width) < ends, 0, -torch.inf)
            self._masks.append(to_device(mask, device))

    def __call__(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        blocks = self._queries.spread(query), self._keys.spread(key), self._keys.spread(value)
        return self._queries.gather(list(map(self._attend, *blocks, self._masks)))

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        parts = query, key, value, mask.to(query.dtype)
        if self._fused or query.dtype == torch.float32:
            return functional.scaled_dot_product_attention(*parts)
        if query.shape[2] * key.shape[2] <= _MOST_WEIGHTS_KEPT:
            return _by_products(*parts)
        output: Tensor = checkpoint(_by_products, *parts, use_reentrant=False)
        return output


def _by_products(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """In bf16, several times as fast as the CPU's fused kernel."""
    return torch.add(mask, query @ key.mT, alpha=query.shape[-1] ** -0.5).softmax(-1) @ value


def _round_up(length: int, step: int) -> int:
    return -(-length // step) * step


class _Blocks:
    """Moves each token's heads to one block for each group, by sequence, head and position."""

    def __init__(
        self, lengths: Lengths, groups: Sequence[Sequence[int]], heads: int, device: torch.device
    ) -> None:
        starts = [0, *accumulate(lengths)]
        self._heads, rows = heads, starts[-1] * heads
        longest = [max(lengths[index] for index in group) for group in groups]
        longest[-1] += 1  # So the very last slot is padding, which the spare rows take.
        self.widths = [_round_up(length, _WIDTH_STEP) for length in longest]
        blocks = []
        for group, width in zip(groups, self.widths, strict=True):
            block = np.full((len(group), heads, width), rows)
            for member, index in zip(block, group, strict=True):
                own = np.arange(starts[index] * heads, starts[index + 1] * heads)
                member[:, : lengths[index]] = own.reshape(-1, heads).T
            blocks.append(block.ravel())
        self._sizes = [len(block) for block in blocks]
        sources = np.concatenate(blocks)
        slots = np.full(rows + spare_rows(lengths) * heads, len(sources) - 1)
        real = np.flatnonzero(sources < rows)
        slots[sources[real]] = real
        self._sources, self._slots = (
            to_device(torch.from_numpy(index), device) for index in (sources, slots)
        )

    def spread(self, packed: Tensor) -> list[Tensor]:
        rows = _move(packed.flatten(0, 1), self._sources, self._slots)
        return [
            block.view(-1, self._heads, width, rows.shape[1])
            for block, width in zip(rows.split(self._sizes), self.widths, strict=True)
        ]

    def gather(self, blocks: Sequence[Tensor]) -> Tensor:
        rows = torch.cat([block.flatten(0, 2) for block in blocks])
        return _move(rows, self._slots, self._sources).view(-1, self._heads, rows.shape[1])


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
