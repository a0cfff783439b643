"""One training, described in a folder so that any number of processes can pick it up."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from ..schema import Frozen
from .settings.parts import (
    PredictorSettings,
    PretrainSettings,
    ReaderSettings,
    RouterSettings,
    SummarizerSettings,
    WriterSettings,
)

SPEC_FILE = "spec.json"
TRAIN_FILE = "train.jsonl"
VALIDATION_FILE = "validation.jsonl"
METRICS_FILE = "metrics.jsonl"
RESULT_FILE = "result.json"
FAILURE_FILE = "failure-{rank}.txt"
MODEL_FOLDER = "model"
_BYTES_PER_TOKEN = 4  # Of English reports. It only sizes batches, so an estimate will do.


class Denoise(Frozen):
    """A row is a window: a list of sentences."""

    kind: Literal["denoise"] = "denoise"
    settings: PretrainSettings

    def tokens(self, row_bytes: int) -> int:
        return 2 * row_bytes // _BYTES_PER_TOKEN  # The text is both input and target.


class Summarize(Frozen):
    """A row is an input text and what to write for it."""

    kind: Literal["summarize"] = "summarize"
    settings: SummarizerSettings | WriterSettings

    def tokens(self, row_bytes: int) -> int:
        limit = self.settings.input_tokens + self.settings.output_tokens
        return min(row_bytes // _BYTES_PER_TOKEN, limit)


class Classify(Frozen):
    """A row is a text and its class, or, with positive weights, its flag for each class."""

    kind: Literal["classify"] = "classify"
    settings: PredictorSettings | RouterSettings | ReaderSettings
    classes: int
    positive_weights: tuple[float, ...] | None = None

    def tokens(self, row_bytes: int) -> int:
        return min(row_bytes // _BYTES_PER_TOKEN, self.settings.input_tokens)


Objective = Denoise | Summarize | Classify


class TrainSpec(Frozen):
    objective: Annotated[Objective, Field(discriminator="kind")]
    start: Path
    seed: int
    checkpoint_key: str | None = None


class Fitted(Frozen):
    """Validation figures before training and for the kept weights; empty with no such rows."""

    before: dict[str, float]
    after: dict[str, float]
    last_loss: float
    steps: int
    batch_size: int
    learning_rate: float
    resumed_at: int
    examples_per_second: float
