"""Reads and writes transformers' model folders, quietly and as safetensors only."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import torch
from tokenizers import Tokenizer
from transformers import AutoTokenizer
from transformers.utils import logging

from ...errors import InputError
from ...inference.backends.inputs import load_tokenizer

logging.set_verbosity_error()
logging.disable_progress_bar()


def load_weights(model_class: Any, folder: Path, **config: object) -> Any:
    return model_class.from_pretrained(folder, use_safetensors=True, dtype=torch.float32, **config)


def save_with_tokenizer(model: Any, start: Path, folder: Path) -> None:
    # The model is never wrapped, and to find that out accelerate would import DeepSpeed.
    with patch("transformers.modeling_utils.unwrap_model", lambda model: model):
        model.save_pretrained(folder)
    auto_tokenizer(start).save_pretrained(folder)


def auto_tokenizer(folder: Path) -> Any:
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError, TypeError, ImportError):
        tokenizer = None
    # Given no files, transformers makes a tokenizer that has only its special tokens.
    is_fast = hasattr(tokenizer, "backend_tokenizer")
    if not is_fast or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise InputError(f"{folder} has no tokenizer that converts to a tokenizer.json.")
    return tokenizer


def start_tokenizer(start: Path, max_tokens: int | None = None) -> Tokenizer:
    """As it is saved and served. A base model may have only a SentencePiece or vocabulary file."""
    with TemporaryDirectory() as folder:
        auto_tokenizer(start).save_pretrained(folder)
        return load_tokenizer(Path(folder), max_tokens)
