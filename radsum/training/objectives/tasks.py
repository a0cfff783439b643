"""What the loop needs to know about each objective: its model, batches, scores and saving."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from ...errors import InputError
from ...inference.backends.inputs import load_tokenizer, token_ids
from ..architectures.classifier import LabelledTexts, TextClassifier, save_classifier
from ..architectures.packed import PackedBart, PackedPairs
from ..architectures.summarizer import load_summarizer, save_summarizer
from ..architectures.vocabulary import TrimmedVocabulary
from ..loop_settings import TrainingSettings
from ..rows import Rows
from ..spec import Classify, Denoise, Summarize, TrainSpec
from .corruption import Corruptor, Tokens, Window

Forward = Callable[[Any], tuple[Tensor, Tensor]]
Example = tuple[Any, Sequence[int]]  # A row, and the seed of whatever is random about it.

# Past this many rows nearly every token is in use, and finding out costs more than it saves.
_MOST_ROWS_TO_TRIM = 100_000
_VALIDATION_BATCH = 16


class Task(Protocol):
    module: nn.Module

    def batch(self, examples: Sequence[Example]) -> tuple[Any, int]:
        """The module's input, and the count that its summed loss is a sum over."""

    def validate(self, forward: Forward, rows: Rows) -> dict[str, float]:
        """Holds `loss`, and `score`, which is highest for the best weights."""

    def save(self, weights: Mapping[str, Tensor], folder: Path) -> None: ...


def build_task(spec: TrainSpec, data: Sequence[Rows]) -> Task:
    if isinstance(spec.objective, Classify):
        return ClassifyTask(spec.start, spec.objective, data)
    if isinstance(spec.objective, Denoise):
        return DenoiseTask(spec.start, spec.objective, data)
    return SummarizeTask(spec.start, spec.objective, data)


def _tokens_in_use(
    data: Sequence[Rows], tokenize: Callable[[Any], Sequence[Tokens]], specials: int
) -> set[int] | None:
    if sum(map(len, data)) > _MOST_ROWS_TO_TRIM:
        return None
    # Control tokens come first; keeping all of them keeps the padding row where it was.
    used = set(range(specials + 1))
    for rows in data:
        for index in range(len(rows)):
            used.update(*tokenize(rows[index]))
    return used


def _validation_batches(rows: Rows) -> Iterator[list[Example]]:
    order = sorted(range(len(rows)), key=rows.size)
    for start in range(0, len(order), _VALIDATION_BATCH):
        yield [(rows[index], [index]) for index in order[start : start + _VALIDATION_BATCH]]


class _Writer:
    """A summarizer, and how pairs of token lists are fed to it."""

    def __init__(
        self,
        start: Path,
        settings: TrainingSettings,
        data: Sequence[Rows],
        tokenize: Callable[[Any], Sequence[Tokens]],
        label_smoothing: float = 0,
    ) -> None:
        bart = load_summarizer(start)
        self._start, self._config = start, bart.config
        frame = max(bart.config.bos_token_id, bart.config.eos_token_id, bart.config.pad_token_id)
        used = _tokens_in_use(data, tokenize, frame)
        self._vocabulary = TrimmedVocabulary(bart.get_input_embeddings(), used)
        self.module = PackedBart(
            bart,
            dropout=settings.dropout,
            label_smoothing=label_smoothing,
            recompute=settings.activation_checkpointing,
        )

    def batch(self, pairs: Sequence[Sequence[Tokens]]) -> tuple[PackedPairs, int]:
        first, last = self._config.bos_token_id, self._config.eos_token_id
        room = self._config.max_position_embeddings - 2
        sources = [[first, *source[:room], last] for source, _ in pairs]
        # BART's first decoder position hardly sees the input, so it must be spent on <s>.
        targets = [[first, *target[:room]] for _, target in pairs]
        batch = PackedPairs(
            source=self._vocabulary.pack(sources),
            source_lengths=[len(source) for source in sources],
            decoder_input=self._vocabulary.pack([[last, *target] for target in targets]),
            labels=self._vocabulary.pack([[*target, last] for target in targets]),
            target_lengths=[len(target) + 1 for target in targets],
        )
        return batch, len(batch.labels)

    def mean_loss(
        self, forward: Forward, rows: Rows, pair: Callable[[Example], Sequence[Tokens]]
    ) -> float:
        total, count = 0.0, 0
        for examples in _validation_batches(rows):
            batch, size = self.batch([pair(example) for example in examples])
            total, count = total + forward(batch)[0].item(), count + size
        return total / count

    def save(self, weights: Mapping[str, Tensor], folder: Path) -> None:
        named = {name.removeprefix("bart."): value for name, value in weights.items()}
        named["model.shared.weight"] = self._vocabulary.restore(named["model.shared.weight"])
        save_summarizer(self._start, named, folder)


class SummarizeTask:
    def __init__(self, start: Path, objective: Summarize, data: Sequence[Rows]) -> None:
        self._settings = settings = objective.settings
        self._tokenizer = load_tokenizer(start)
        self._writer = _Writer(start, settings, data, self._tokenize, settings.label_smoothing)
        self.module: nn.Module = self._writer.module

    def batch(self, examples: Sequence[Example]) -> tuple[Any, int]:
        return self._writer.batch([self._tokenize(row) for row, _ in examples])

    def validate(self, forward: Forward, rows: Rows) -> dict[str, float]:
        loss = self._writer.mean_loss(forward, rows, lambda example: self._tokenize(example[0]))
        return {"loss": loss, "score": -loss}

    def save(self, weights: Mapping[str, Tensor], folder: Path) -> None:
        self._writer.save(weights, folder)

    def _tokenize(self, row: Sequence[str]) -> list[Tokens]:
        source, target = token_ids(self._tokenizer, row, framed=False)
        return [source[: self._settings.input_tokens - 2], target[: self._settings.output_tokens]]


class DenoiseTask:
    def __init__(self, start: Path, objective: Denoise, data: Sequence[Rows]) -> None:
        self._tokenizer = load_tokenizer(start)
        mask = self._tokenizer.token_to_id("<mask>")
        if mask is None:
            raise InputError("Pretraining needs a base model whose tokenizer has <mask>.")
        self._corruptor = Corruptor(objective.settings, mask)
        self._writer = _Writer(
            start, objective.settings, data, lambda row: [[mask], *self._tokenize(row)]
        )
        self.module: nn.Module = self._writer.module

    def batch(self, examples: Sequence[Example]) -> tuple[Any, int]:
        return self._writer.batch([self._corrupt(None, example) for example in examples])

    def validate(self, forward: Forward, rows: Rows) -> dict[str, float]:
        def loss_of(task: str) -> float:
            return self._writer.mean_loss(forward, rows, lambda item: self._corrupt(task, item))

        losses = {f"loss_{task}": loss_of(task) for task in self._corruptor.shares}
        loss = float(np.average([*losses.values()], weights=[*self._corruptor.shares.values()]))
        return {**losses, "loss": loss, "score": -loss}

    def save(self, weights: Mapping[str, Tensor], folder: Path) -> None:
        self._writer.save(weights, folder)

    def _tokenize(self, sentences: Sequence[str]) -> list[Tokens]:
        return token_ids(self._tokenizer, sentences, framed=False)

    def _corrupt(self, task: str | None, example: Example) -> Sequence[Tokens]:
        sentences, seed = example
        random = np.random.default_rng(seed)
        window = Window(sentences, self._tokenize(sentences))
        return self._corruptor.apply(task or self._corruptor.pick(random), window, random)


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
        self._tokenizer = load_tokenizer(start, settings.input_tokens)
        used = _tokens_in_use(data, lambda row: self._tokenize([row]), config.pad_token_id)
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
        batches = [self.batch(examples)[0] for examples in _validation_batches(rows)]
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

    def _tokenize(self, rows: Sequence[Any]) -> list[Tokens]:
        return token_ids(self._tokenizer, [text for text, _ in rows], framed=True)


def _f1(truth: Tensor, guess: Tensor) -> list[float]:
    """By column, leaving out those with nothing to find and nothing found."""
    hits, sizes = (truth & guess).sum(0), truth.sum(0) + guess.sum(0)
    return (2 * hits / sizes)[sizes > 0].tolist()
