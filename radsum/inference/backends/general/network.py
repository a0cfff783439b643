"""Loads a transformers model and pads its input. Training and serving both use this."""

from collections.abc import Sequence
from inspect import signature
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM
from transformers.utils import logging

logging.set_verbosity_error()
logging.disable_progress_bar()


def load_config(folder: Path) -> Any:
    return AutoConfig.from_pretrained(folder, trust_remote_code=False)


def network_class(config: Any) -> Any:
    return AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM


def load_network(folder: Path, config: Any, dtype: torch.dtype, **options: object) -> Any:
    return network_class(config).from_pretrained(
        folder,
        config=config,
        dtype=dtype,
        use_safetensors=True,
        trust_remote_code=False,
        use_kernels=False,
        **options,
    )


def padded(
    sequences: Sequence[Sequence[int]], filler: int, *, left: bool = False, multiple: int = 1
) -> Tensor:
    width = -(-max(map(len, sequences)) // multiple) * multiple
    gaps = ([filler] * (width - len(each)) for each in sequences)
    pairs = zip(gaps, sequences, strict=True)
    return torch.tensor([[*gap, *each] if left else [*each, *gap] for gap, each in pairs])


def network_inputs(
    network: Any, sequences: Sequence[Sequence[int]], **padding: Any
) -> dict[str, Tensor]:
    """Padding is masked, so any token can fill it, and a tokenizer needs no pad token."""
    mask = padded([[1] * len(each) for each in sequences], 0, **padding)
    inputs = {"input_ids": padded(sequences, 0, **padding), "attention_mask": mask}
    if "global_attention_mask" in signature(network.forward).parameters:
        # LED summarizes with global attention on the first token.
        inputs["global_attention_mask"] = (mask.cumsum(1) == 1) * mask
    return inputs
