"""The summed loss of any transformers model that writes text, on the impression's tokens only."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn import functional

from ....inference.backends.general.network import network_inputs, padded

# Few shapes mean few kernels to compile on a CPU, and tensor cores want multiples of 8.
_WIDTH_STEP = 8
# What one more pass through the network costs a CPU, in tokens of padding.
_TOKENS_A_PASS = 128


class Sequences(NamedTuple):
    """One example. The last positions of `decoded` predict `labels`."""

    encoded: list[int]  # Empty for a decoder-only model.
    decoded: list[int]
    labels: list[int]


class GeneralModule(nn.Module):
    """Gives the summed loss and the logits."""

    def __init__(self, network: Any, label_smoothing: float) -> None:
        super().__init__()
        self.network = network
        self._label_smoothing = label_smoothing
        self._labelled = torch.zeros(0)
        # LED would pad to its window by itself, with a call that only some of the ranks make.
        self._encoder_step = int(np.max(getattr(network.config, "attention_window", _WIDTH_STEP)))
        # The vocabulary is wide, so only the positions that have a label reach the head.
        network.get_output_embeddings().register_forward_pre_hook(
            lambda _, inputs: inputs[0].flatten(0, 1).index_select(0, self._labelled)[None]
        )

    def forward(self, batch: Sequence[Sequences]) -> tuple[Tensor, Tensor]:
        device = self.network.device
        # A GPU pays for each call, and ZeRO needs every rank to make the same calls.
        is_one_pass = device.type != "cpu" or distributed.is_initialized()
        groups = [batch] if is_one_pass else _of_like_length(batch)
        logits = torch.cat([self._logits(group, device) for group in groups]).float()
        labels = [label for each in chain(*groups) for label in each.labels]
        loss = functional.cross_entropy(
            logits,
            torch.tensor(labels, device=device),
            reduction="sum",
            label_smoothing=self._label_smoothing if self.training else 0,
        )
        return loss, logits

    def _logits(self, group: Sequence[Sequences], device: torch.device) -> Tensor:
        # Padding comes last, so causal attention needs no mask, and FlashAttention can run.
        decoded = padded([each.decoded for each in group], 0, multiple=_WIDTH_STEP)
        inputs = {"input_ids": decoded}
        if group[0].encoded:
            encoded = [each.encoded for each in group]
            inputs = network_inputs(self.network, encoded, multiple=self._encoder_step)
            inputs["decoder_input_ids"] = decoded
        ends = [row * decoded.shape[1] + len(each.decoded) for row, each in enumerate(group)]
        spans = (range(end - len(each.labels), end) for end, each in zip(ends, group, strict=True))
        self._labelled = torch.tensor([*chain(*spans)], device=device)
        on_device = {name: value.to(device) for name, value in inputs.items()}
        logits: Tensor = self.network(**on_device, use_cache=False).logits[0]
        return logits


def _of_like_length(batch: Sequence[Sequences]) -> list[Sequence[Sequences]]:
    """The cheapest way to cut the batch, shortest example first, into groups that are padded."""
    ordered = sorted(batch, key=lambda each: len(each.encoded) + len(each.decoded))
    cheapest: list[tuple[int, list[Sequence[Sequences]]]] = [(0, [])]
    for end in range(1, len(ordered) + 1):
        options, encoded, decoded = [], 0, 0
        for start in reversed(range(end)):
            encoded = max(encoded, len(ordered[start].encoded))
            decoded = max(decoded, len(ordered[start].decoded))
            cost = cheapest[start][0] + _TOKENS_A_PASS + (end - start) * (encoded + decoded)
            options.append((cost, start))
        cost, start = min(options)
        cheapest.append((cost, [*cheapest[start][1], ordered[start:end]]))
    return cheapest[-1][1]
