"""Estimates how long a training will take here, from its arithmetic and a short measurement."""

import math
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import torch
from safetensors import safe_open

from .base_models.find import find_base_model
from .engines import compute_type
from .spec import Classify, Objective

_CHARACTERS_A_TOKEN = 4.3
_OPERATIONS_A_WEIGHT = 6  # For each token: a multiplication and an addition, in three passes.
_SHARE_OF_PEAK = 0.42  # Training reaches about 0.5 on one core, and less on more.
_STARTUP_SECONDS = 10
_TABLES = ("embed", "shared", "wte", "wpe", "lm_head")


def training_seconds(objective: Objective, rows: Iterable[object]) -> float:
    """On one device."""
    settings = objective.settings
    folder = find_base_model(settings.base_model, settings.revision).folder
    tokens = sum(map(_characters, rows)) / _CHARACTERS_A_TOKEN * settings.epochs
    # A token passes through one half of an encoder-decoder.
    halves = not isinstance(objective, Classify) and any("encoder" in n for n in _sizes(folder))
    weights = sum(_sizes(folder).values()) / (2 if halves else 1)
    rate = _peak_rate(settings.precision) * _SHARE_OF_PEAK
    return _STARTUP_SECONDS + _OPERATIONS_A_WEIGHT * weights * tokens / rate


def _characters(row: object) -> int:
    if isinstance(row, list | tuple):
        return sum(map(_characters, row))
    return len(row) if isinstance(row, str) else 0


@cache
def _sizes(folder: Path) -> dict[str, int]:
    """Of the weights that are multiplied, as those of a lookup table are not."""
    sizes = {}
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "pt") as weights:
            for name in weights.keys():  # noqa: SIM118 - not a mapping
                if not any(table in name for table in _TABLES):
                    sizes[name] = math.prod(weights.get_slice(name).get_shape())
    return sizes


@cache
def _peak_rate(precision: str) -> float:
    """Operations a second, in the best of a few matrix products."""
    device, size = ("cuda", 8192) if torch.cuda.is_available() else ("cpu", 1536)
    matrix = torch.ones(size, size, device=device, dtype=compute_type(precision))
    seconds = []
    for _ in range(5):
        started = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - started)
    return 2 * size**3 / min(seconds)
