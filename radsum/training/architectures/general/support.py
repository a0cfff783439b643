"""Finds out, without loading weights, whether the general back end can train a model."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_MASKED_LM_MAPPING,
    MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING,
)
from transformers.pytorch_utils import Conv1D

from ....inference.backends.general.network import load_config, network_class
from .prompts import prompt_for


def unsupported(folder: Path, lora_targets: Sequence[str] | None) -> str | None:
    """What stands in the way, as the end of a sentence about the model."""
    try:
        config = load_config(folder)
    except ValueError:
        return "is of a type that transformers doesn't have. radsum never runs a model's own code."
    kind = type(config)
    if config.is_encoder_decoder:
        writes = kind in MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING
    else:  # transformers can also make a decoder of BERT and its like, but an untrained one.
        writes = kind in MODEL_FOR_CAUSAL_LM_MAPPING and kind not in MODEL_FOR_MASKED_LM_MAPPING
    if not writes:
        return (
            f"is of type {config.model_type}; it must be an encoder-decoder for text, "
            "a decoder-only model or RoBERTa."
        )
    if getattr(config, "quantization_config", None):
        return "is quantized. Use the model that it was made from."
    prompt_for(folder, config)
    if lora_targets:
        with torch.device("meta"):
            network = network_class(config).from_config(config, trust_remote_code=False)
        # Serving scores a few rows of the head directly, so it would miss an adapter there.
        names = [
            f".{name}"
            for name, module in network.named_modules()
            if isinstance(module, nn.Linear | Conv1D)
            and module is not network.get_output_embeddings()
        ]
        for target in lora_targets:
            if not any(name.endswith(f".{target}") for name in names):
                return f"has no linear layer {target} below its head, which lora_targets names."
    return None
