"""What the loop needs to know about each objective: its model, batches, scores and saving."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from torch import Tensor, nn

from ..batching.rows import Rows
from ..spec import Classify, Denoise, TrainSpec
from .batches import Example, Forward
from .classify import ClassifyTask
from .text_to_text import DenoiseTask, SummarizeTask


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
