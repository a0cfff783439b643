"""The text classifier behind the reader, the observation predictor and the source router."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AttentionInterface, AutoModel

from ...inference.backends.runtime import HEAD_FILE
from .attention import Attention, Lengths, spare_rows
from .dropout import PatternDropout
from .pretrained import load_weights, save_with_tokenizer

_PACKED = "end_to_end"


def _attend(_: nn.Module, *parts: Tensor, plan: Attention, **__: Any) -> tuple[Tensor, None]:
    query, key, value = (part.squeeze(0).transpose(0, 1) for part in parts[:3])
    return plan(query, key, value)[None], None


AttentionInterface.register(_PACKED, _attend)


@dataclass(frozen=True)
class LabelledTexts:
    tokens: Tensor  # End to end.
    lengths: Lengths
    labels: Tensor


class TextClassifier(nn.Module):
    """Linear heads on an encoder's first token. Gives the summed loss and the logits.

    With `positive_weights` each head is its own yes-or-no question, and a negative label
    means that the answer is not known. Without, one class wins.
    """

    def __init__(
        self, start: Path, classes: int, positive_weights: Sequence[float] | None, dropout: float
    ) -> None:
        super().__init__()
        self.encoder = load_weights(
            AutoModel,
            start,
            hidden_dropout_prob=dropout,
            attention_probs_dropout_prob=0.0,
            attn_implementation=_PACKED,
        )
        self.head = nn.Linear(self.encoder.config.hidden_size, classes)
        self._positive_weights = positive_weights
        for name, module in self.encoder.named_modules():
            if isinstance(module, nn.Dropout):
                self.encoder.set_submodule(name, PatternDropout(module.p))
        self._firsts = torch.zeros(0)
        # After the last attention, nothing reads the other tokens.
        self.encoder.encoder.layer[-1].attention.output.register_forward_pre_hook(
            lambda _, inputs: tuple(hidden[:, self._firsts] for hidden in inputs)
        )
        self.encoder.pooler = None

    def forward(self, batch: LabelledTexts) -> tuple[Tensor, Tensor]:
        device = self.head.bias.device
        spare = spare_rows(batch.lengths)
        positions = torch.cat([*map(torch.arange, (*batch.lengths, spare))]).to(device)
        self._firsts = torch.nonzero(positions == 0)[:-1, 0]
        # RoBERTa counts positions from after its padding token.
        first_position = getattr(self.encoder.embeddings, "padding_idx", -1) + 1
        heads = self.encoder.config.num_attention_heads
        hidden = self.encoder(
            functional.pad(batch.tokens, (0, spare))[None].to(device),
            position_ids=positions[None] + first_position,
            plan=Attention(batch.lengths, batch.lengths, heads, device),
        ).last_hidden_state
        logits, labels = self.head(hidden[0]).float(), batch.labels.to(device)
        if self._positive_weights is None:
            return functional.cross_entropy(logits, labels, reduction="sum"), logits
        weights = torch.tensor(self._positive_weights, device=device)
        loss = functional.binary_cross_entropy_with_logits(
            logits, labels.clamp(min=0), (labels >= 0).float(), pos_weight=weights, reduction="sum"
        )
        return loss, logits


def save_classifier(start: Path, weights: Mapping[str, Tensor], folder: Path) -> None:
    encoder = load_weights(AutoModel, start)
    for name, parameter in encoder.named_parameters(prefix="encoder"):
        parameter.data = weights.get(name, parameter.data)
    save_with_tokenizer(encoder.half(), start, folder)
    np.save(folder / HEAD_FILE, np.vstack([weights["head.weight"].T, weights["head.bias"]]))
