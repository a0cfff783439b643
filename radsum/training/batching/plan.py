"""How many examples a step takes, at what rate, and on how many GPUs. Needs no torch."""

import math
from statistics import fmean
from typing import NamedTuple

from ...schema import Frozen
from ..base_models.families import family_of
from ..settings.loop import TrainingSettings
from ..spec import TrainSpec
from .rows import Rows

BASE_BATCH_SIZE = 16  # The size that a learning rate is stated for.
_BART_BASE_PARAMETERS = 140_000_000
# With fewer tokens a GPU waits for its calls. A larger model needs fewer, as each is more work.
_MOST_TOKENS_TO_FILL, _LEAST_TOKENS_TO_FILL = 16_384, 1_024
_LEAST_STEPS = 1_000  # A batch grows only while the training keeps this many.
_MOST_RATE_GROWTH = 3
_ROWS_TO_MEASURE = 1_000


class TrainingSize(NamedTuple):
    """By default, bart-base on reports of a usual length."""

    examples: int
    tokens_per_example: float = 256
    parameters: int = _BART_BASE_PARAMETERS


class BatchPlan(Frozen):
    batch_size: int
    learning_rate: float
    steps: int


def training_size(spec: TrainSpec, rows: Rows) -> TrainingSize:
    sample = range(0, len(rows), math.ceil(len(rows) / _ROWS_TO_MEASURE))
    tokens = fmean([spec.objective.tokens(rows.size(index)) for index in sample])
    return TrainingSize(len(rows), max(1, tokens), family_of(spec.start).parameters)


def plan_batches(settings: TrainingSettings, size: TrainingSize, gpus: int) -> BatchPlan:
    """A given `batch_size` is kept. Else the batch grows to fill the GPUs, and the rate with it."""
    batch_size, growth = _largest_batch(settings, size), 1.0
    if settings.batch_size is None:
        batch_size = min(batch_size, max(BASE_BATCH_SIZE, int(gpus * _examples_to_fill(size))))
        # Adam's rate follows the square root of the batch size.
        growth = min(math.sqrt(max(1, batch_size / BASE_BATCH_SIZE)), _MOST_RATE_GROWTH)
    return BatchPlan(
        batch_size=batch_size,
        learning_rate=settings.learning_rate * growth,
        steps=math.ceil(settings.epochs * size.examples / batch_size),
    )


def devices_worth(settings: TrainingSettings, size: TrainingSize, available: int) -> int:
    """How many of the available GPUs the training can keep busy; at least one."""
    if settings.zero_stage == 3 or settings.offload:
        return max(1, available)  # These are asked for to fit the model, however little the data.
    return max(1, min(available, int(_largest_batch(settings, size) / _examples_to_fill(size))))


def _largest_batch(settings: TrainingSettings, size: TrainingSize) -> int:
    allowed = max(BASE_BATCH_SIZE, int(settings.epochs * size.examples / _LEAST_STEPS))
    return min(settings.batch_size or allowed, size.examples)  # More would only repeat the data.


def _examples_to_fill(size: TrainingSize) -> float:
    """One GPU's."""
    tokens = (
        _MOST_TOKENS_TO_FILL * _BART_BASE_PARAMETERS / max(size.parameters, _BART_BASE_PARAMETERS)
    )
    return max(1, max(tokens, _LEAST_TOKENS_TO_FILL) / size.tokens_per_example)
