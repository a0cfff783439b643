"""The objectives of a model that writes text: summarizing, and pretraining's denoising."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from ...errors import InputError
from ...inference.backends.general.prompt import TextEncoder
from ..architectures.pretrained import auto_tokenizer, start_tokenizer
from ..architectures.seq2seq import Pair, Seq2Seq, load_seq2seq
from ..batching.rows import Rows
from ..spec import Denoise, Summarize
from .batches import Example, Forward, tokens_in_use, validation_batches
from .corruption import Corruptor, Window


class SummarizeTask:
    def __init__(self, start: Path, objective: Summarize, data: Sequence[Rows]) -> None:
        self._settings = objective.settings
        self._encoder = TextEncoder(start_tokenizer(start))
        in_use = partial(tokens_in_use, data, self._tokenize)
        self._model = load_seq2seq(start, self._settings, in_use)
        self.module: nn.Module = self._model.module

    def batch(self, examples: Sequence[Example]) -> tuple[Any, int]:
        return self._model.batch([self._tokenize(row) for row, _ in examples])

    def validate(self, forward: Forward, rows: Rows) -> dict[str, float]:
        loss = _mean_loss(self._model, forward, rows, lambda example: self._tokenize(example[0]))
        return {"loss": loss, "score": -loss}

    def save(self, weights: Mapping[str, Tensor], folder: Path) -> None:
        self._model.save(weights, folder)

    def _tokenize(self, row: Sequence[str]) -> Pair:
        source, target = self._encoder.encode(row)
        return [source[: self._settings.input_tokens - 2], target[: self._settings.output_tokens]]


class DenoiseTask:
    def __init__(self, start: Path, objective: Denoise, data: Sequence[Rows]) -> None:
        self._encoder = TextEncoder(start_tokenizer(start))
        mask = auto_tokenizer(start).mask_token_id
        if mask is None:
            raise InputError("Pretraining needs a base model whose tokenizer has a mask token.")
        self._corruptor = Corruptor(objective.settings, mask)
        in_use = partial(tokens_in_use, data, lambda row: [[mask], *self._encoder.encode(row)])
        self._model = load_seq2seq(start, objective.settings, in_use)
        self.module: nn.Module = self._model.module

    def batch(self, examples: Sequence[Example]) -> tuple[Any, int]:
        return self._model.batch([self._corrupt(None, example) for example in examples])

    def validate(self, forward: Forward, rows: Rows) -> dict[str, float]:
        losses = {
            f"loss_{task}": _mean_loss(self._model, forward, rows, partial(self._corrupt, task))
            for task in self._corruptor.shares
        }
        loss = float(np.average([*losses.values()], weights=[*self._corruptor.shares.values()]))
        return {**losses, "loss": loss, "score": -loss}

    def save(self, weights: Mapping[str, Tensor], folder: Path) -> None:
        self._model.save(weights, folder)

    def _corrupt(self, task: str | None, example: Example) -> Pair:
        sentences, seed = example
        random = np.random.default_rng(seed)
        window = Window(sentences, self._encoder.encode(sentences))
        return self._corruptor.apply(task or self._corruptor.pick(random), window, random)


def _mean_loss(
    model: Seq2Seq, forward: Forward, rows: Rows, pair: Callable[[Example], Pair]
) -> float:
    total, count = 0.0, 0
    for examples in validation_batches(rows):
        batch, size = model.batch([pair(example) for example in examples])
        total, count = total + forward(batch)[0].item(), count + size
    return total / count
