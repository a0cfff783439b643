"""BART's forward pass on sequences laid end to end, so that no work is spent on padding."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from .attention import Attention, Lengths, positions, spare_rows, to_device
from .dropout import PatternDropout


@dataclass(frozen=True)
class PackedPairs:
    source: Tensor
    source_lengths: Lengths
    decoder_input: Tensor
    labels: Tensor
    target_lengths: Lengths


class PackedBart(nn.Module):
    """Gives the summed loss and the logits. It calls submodules, as ZeRO-3's hooks need."""

    def __init__(
        self, bart: Any, *, dropout: float, label_smoothing: float = 0, recompute: bool = False
    ) -> None:
        super().__init__()
        self.bart = bart
        self._drop = PatternDropout(dropout)
        self._label_smoothing = label_smoothing
        self._recompute = recompute

    def forward(self, batch: PackedPairs) -> tuple[Tensor, Tensor]:
        logits = self._logits(batch).float()
        loss = functional.cross_entropy(
            logits,
            to_device(batch.labels, logits.device),
            reduction="sum",
            label_smoothing=self._label_smoothing if self.training else 0,
        )
        return loss, logits

    def _logits(self, batch: PackedPairs) -> Tensor:
        encoder, decoder = self.bart.model.encoder, self.bart.model.decoder
        config, sources, targets = self.bart.config, batch.source_lengths, batch.target_lengths
        memory = self._embed(encoder, batch.source, sources)
        reading = Attention(sources, sources, config.encoder_attention_heads, memory.device)
        for layer in encoder.layers:
            memory = self._run(partial(self._encode, layer, reading), memory)
        hidden = self._embed(decoder, batch.decoder_input, targets)
        heads = config.decoder_attention_heads
        own = Attention(targets, targets, heads, memory.device, causal=True)
        across = Attention(targets, sources, heads, memory.device)
        for layer in decoder.layers:
            hidden = self._run(partial(self._decode, layer, own, across), hidden, memory)
        logits: Tensor = self.bart.lm_head(hidden)
        return logits[: len(batch.labels)]

    def _run(self, layer: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        # A reentrant checkpoint whose inputs are all frozen would pass no gradient to its layer.
        if self._recompute and any(tensor.requires_grad for tensor in inputs):
            output: Tensor = checkpoint(layer, *inputs, use_reentrant=True)
            return output
        return layer(*inputs)

    def _embed(self, half: Any, tokens: Tensor, lengths: Lengths) -> Tensor:
        device = half.layernorm_embedding.weight.device
        hidden = half.embed_tokens(to_device(tokens, device))
        located = half.embed_positions(tokens, position_ids=positions(lengths, device))
        hidden = hidden + located.squeeze(0)
        hidden = self._drop(half.layernorm_embedding(hidden))
        return functional.pad(hidden, (0, 0, 0, spare_rows(lengths)))

    def _encode(self, layer: Any, attention: Attention, hidden: Tensor) -> Tensor:
        attended = _attend(layer.self_attn, attention, hidden, hidden)
        return self._feed_forward(layer, layer.self_attn_layer_norm(hidden + self._drop(attended)))

    def _decode(
        self, layer: Any, own: Attention, across: Attention, hidden: Tensor, memory: Tensor
    ) -> Tensor:
        attended = _attend(layer.self_attn, own, hidden, hidden)
        hidden = layer.self_attn_layer_norm(hidden + self._drop(attended))
        attended = _attend(layer.encoder_attn, across, hidden, memory)
        hidden = layer.encoder_attn_layer_norm(hidden + self._drop(attended))
        return self._feed_forward(layer, hidden)

    def _feed_forward(self, layer: Any, hidden: Tensor) -> Tensor:
        update = layer.fc2(layer.activation_fn(layer.fc1(hidden)))
        output: Tensor = layer.final_layer_norm(hidden + self._drop(update))
        return output


def _attend(module: Any, attention: Attention, hidden: Tensor, memory: Tensor) -> Tensor:
    heads = (module.num_heads, module.head_dim)
    query = module.q_proj(hidden).unflatten(1, heads)
    key = module.k_proj(memory).unflatten(1, heads)
    value = module.v_proj(memory).unflatten(1, heads)
    output: Tensor = module.out_proj(attention(query, key, value).flatten(1))
    return output
