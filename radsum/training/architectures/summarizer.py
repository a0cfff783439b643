"""Loads and saves the weights of the tuned back end, which are always in BART's layout."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModel, BartConfig, BartForConditionalGeneration

from .pretrained import load_weights, save_with_tokenizer

# A RoBERTa layer's modules, under the names that they have in a BART layer.
_FROM_ROBERTA = {
    "self_attn.q_proj": "attention.self.query",
    "self_attn.k_proj": "attention.self.key",
    "self_attn.v_proj": "attention.self.value",
    "self_attn.out_proj": "attention.output.dense",
    "self_attn_layer_norm": "attention.output.LayerNorm",
    "fc1": "intermediate.dense",
    "fc2": "output.dense",
    "final_layer_norm": "output.LayerNorm",
}
_SHARED_BY_LAYERS = ("self_attn", "self_attn_layer_norm", "fc1", "fc2", "final_layer_norm")


def load_summarizer(folder: Path) -> Any:
    if AutoConfig.from_pretrained(folder).model_type == "roberta":
        model = _from_roberta(load_weights(AutoModel, folder))
    else:
        model = load_weights(BartForConditionalGeneration, folder)
    if getattr(model.config, "shared_halves", False):
        _share_halves(model.model.encoder, model.model.decoder)
    model.final_logits_bias.zero_()
    return model


def freeze_lower_layers(bart: Any, share: float) -> None:
    """With the embeddings frozen too, the backward pass stops above these layers."""
    encoder, decoder = bart.model.encoder, bart.model.decoder
    if layers := encoder.layers[: int(share * len(encoder.layers))]:
        layers.requires_grad_(False)
        for half in (encoder, decoder):
            for module in (half.embed_tokens, half.embed_positions, half.layernorm_embedding):
                module.requires_grad_(False)


def save_summarizer(start: Path, weights: Mapping[str, Tensor], folder: Path) -> None:
    """Save `start` with its parameters replaced, as a plain BART with no decoding defaults."""
    trained = load_summarizer(start)
    for name, parameter in trained.named_parameters():
        parameter.data = weights.get(name, parameter.data)
    config = trained.config
    config.task_specific_params = None
    plain = BartForConditionalGeneration.from_pretrained(
        None,
        config=config,
        state_dict={name: value.half() for name, value in trained.state_dict().items()},
        dtype=torch.float16,
    )
    plain.generation_config = type(plain.generation_config)(
        bos_token_id=config.bos_token_id,
        eos_token_id=config.eos_token_id,
        pad_token_id=config.pad_token_id,
        forced_bos_token_id=config.bos_token_id,
        decoder_start_token_id=config.decoder_start_token_id,
    )
    save_with_tokenizer(plain, start, folder)


def _from_roberta(roberta: Any) -> Any:
    """Both halves start as RoBERTa; cross-attention is new. Its masked-word head is left out."""
    source = roberta.config
    model = BartForConditionalGeneration(
        BartConfig(
            vocab_size=source.vocab_size,
            d_model=source.hidden_size,
            max_position_embeddings=source.max_position_embeddings - 2,
            encoder_layers=source.num_hidden_layers,
            decoder_layers=source.num_hidden_layers,
            encoder_attention_heads=source.num_attention_heads,
            decoder_attention_heads=source.num_attention_heads,
            encoder_ffn_dim=source.intermediate_size,
            decoder_ffn_dim=source.intermediate_size,
            activation_function=source.hidden_act,
            shared_halves=True,
        )
    )
    encoder, embeddings = model.model.encoder, roberta.embeddings
    encoder.embed_tokens.weight.data = embeddings.word_embeddings.weight.data
    encoder.embed_positions.weight.data = (
        embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]
    ).data
    encoder.layernorm_embedding.load_state_dict(embeddings.LayerNorm.state_dict())
    for layer, original in zip(encoder.layers, roberta.encoder.layer, strict=True):
        for name, original_name in _FROM_ROBERTA.items():
            state = original.get_submodule(original_name).state_dict()
            layer.get_submodule(name).load_state_dict(state)
    return model


def _share_halves(encoder: Any, decoder: Any) -> None:
    decoder.embed_positions = encoder.embed_positions
    decoder.layernorm_embedding = encoder.layernorm_embedding
    for encoding, decoding in zip(encoder.layers, decoder.layers, strict=True):
        for name in _SHARED_BY_LAYERS:
            setattr(decoding, name, getattr(encoding, name))
