"""Cuts each step into microbatches that fit in memory, and deals them to the ranks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import nn

from ..architectures.packed import PackedBart
from ..engines import compute_type, training_device
from ..settings.loop import TrainingSettings

# Fixed, so that the same run cuts its steps alike, and so draws the same dropout, on any CPU.
_CPU_ACTIVATION_BYTES = 8 * 2**30
# Of each matrix product's output: what the backward pass keeps, its gradient, and fp32 logits.
_COPIES = 4


class Footprint(NamedTuple):
    bytes_per_token: int
    padded: bool


def footprint(module: nn.Module, settings: TrainingSettings) -> Footprint:
    """An estimate of the activations. Take it before ZeRO-3 empties the weights."""
    features = sum(
        len(weight)
        for layer in module.modules()
        if not isinstance(layer, nn.Embedding)
        for weight in layer.parameters(recurse=False)
        if weight.dim() == 2
    )
    size = features * _COPIES * compute_type(settings.precision).itemsize
    if isinstance(module, PackedBart):
        return Footprint(size // 2, padded=False)  # A token is in the encoder or in the decoder.
    return Footprint(size, padded=True)


def activation_bytes() -> int:
    """On a GPU, half of what the model leaves: gradients and ZeRO's state come later."""
    if training_device().type != "cuda":
        return _CPU_ACTIVATION_BYTES
    free, _ = torch.cuda.mem_get_info()
    return (free + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()) // 2


@dataclass(frozen=True)
class Cutter:
    ranks: int
    most_tokens: float
    accumulation: int
    padded: bool

    def cut(self, tokens: Sequence[int], rank: int) -> list[range]:
        """The rank's microbatches, as indexes into a step's token counts, which must rise.

        Every rank gets the same number, as each backward pass is collective. So a rank's last
        microbatch may be empty. An example over the budget is a microbatch by itself.
        """
        longest_first = range(len(tokens))[::-1]
        heaviest_share = [tokens[index] for index in longest_first[:: self.ranks]]
        most_examples = math.ceil(len(heaviest_share) / self.accumulation)
        starts, used = [0], 0
        for index, own in enumerate(heaviest_share):
            used += heaviest_share[starts[-1]] if self.padded else own
            if index and (used > self.most_tokens or index - starts[-1] == most_examples):
                starts.append(index)
                used = own
        share = longest_first[rank :: self.ranks]
        return [share[a:b][::-1] for a, b in zip(starts, [*starts[1:], None], strict=True)]
