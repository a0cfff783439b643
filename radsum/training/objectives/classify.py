"""Trains the classifier behind the reader, the observation predictor and the source router."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...inference.backends.inputs import token_ids
from ..architectures.classifier import LabelledTexts, TextClassifier, save_classifier
from ..architectures.pretrained import start_tokenizer
from ..architectures.vocabulary import TrimmedVocabulary
from ..batching.rows import Rows
from ..spec import Classify
from .batches import Example, Forward, tokens_in_use, validation_batches


class ClassifyTask:
    def __init__(self, start: Path, objective: Classify, data: Sequence[Rows]) -> None:
        settings = objective.settings
        classifier = TextClassifier(
            start, objective.classes, objective.positive_weights, settings.dropout
        )
        config = classifier.encoder.config
        if settings.activation_checkpointing:
            classifier.encoder.gradient_checkpointing_enable({"use_reentrant": True})
        self._start = start
        self._flags = objective.positive_weights is not None
        self._tokenizer = start_tokenizer(start, settings.input_tokens)
        used = tokens_in_use(data, lambda row: self._tokenize([row]), config.pad_token_id)
        self._vocabulary = TrimmedVocabulary(classifier.encoder.get_input_embeddings(), used)
        self.module: nn.Module = classifier

    def batch(self, examples: Sequence[Example]) -> tuple[Any, int]:
        rows = [row for row, _ in examples]
        sequences = self._tokenize(rows)
        batch = LabelledTexts(
            tokens=self._vocabulary.pack(sequences),
            lengths=[len(sequence) for sequence in sequences],
            labels=torch.tensor(
                [label for _, label in rows], dtype=torch.float32 if self._flags else torch.int64
            ),
        )
        return batch, len(rows)

    def validate(self, forward: Forward, rows: Rows) -> dict[str, float]:
        batches = [self.batch(examples)[0] for examples in validation_batches(rows)]
        losses, logits = zip(*map(forward, batches), strict=True)
        scores, labels = torch.cat(logits).cpu(), torch.cat([batch.labels for batch in batches])
        if self._flags:
            truth = labels > 0
            guess = torch.where(labels < 0, truth, scores > 0)
        else:
            classes = torch.arange(scores.shape[1])
            truth, guess = labels[:, None] == classes, scores.argmax(1, keepdim=True) == classes
        # As in the paper: F1 of each class's presence and absence, averaged.
        score = float(np.mean([*chain(_f1(truth, guess), _f1(~truth, ~guess))]))
        return {"loss": float(sum(losses)) / len(rows), "score": score}

    def save(self, weights: Mapping[str, Tensor], folder: Path) -> None:
        name = "encoder.embeddings.word_embeddings.weight"
        restored = {**weights, name: self._vocabulary.restore(weights[name])}
        save_classifier(self._start, restored, folder)

    def _tokenize(self, rows: Sequence[Any]) -> list[list[int]]:
        return token_ids(self._tokenizer, [text for text, _ in rows], framed=True)


def _f1(truth: Tensor, guess: Tensor) -> list[float]:
    """By column, leaving out those with nothing to find and nothing found."""
    hits, sizes = (truth & guess).sum(0), truth.sum(0) + guess.sum(0)
    return (2 * hits / sizes)[sizes > 0].tolist()
