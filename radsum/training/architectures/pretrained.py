"""Reads and writes transformers' model folders, quietly and as safetensors only."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer
from transformers.utils import logging

logging.set_verbosity_error()
logging.disable_progress_bar()


def load_weights(model_class: Any, folder: Path, **config: object) -> Any:
    return model_class.from_pretrained(folder, use_safetensors=True, dtype=torch.float32, **config)


def save_with_tokenizer(model: Any, start: Path, folder: Path) -> None:
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(start).save_pretrained(folder)
