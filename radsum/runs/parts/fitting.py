"""Runs one training inside a step, and records its figures."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...training.spec import TRAIN_FILE, VALIDATION_FILE, Denoise, Fitted, Objective, TrainSpec
from ..run import Step
from .trainjob import TEMPLATE_VARIABLE, run_trainjob

MOST_VALIDATION_ROWS = 1000


class TrainingData(NamedTuple):
    """Rows, and the objective that says what they mean."""

    objective: Objective
    train: Iterable[object]
    validation: Iterable[object]


def checkpoint_key(step: Step) -> str:
    """The identity covers the data, so a checkpoint is never resumed on other data."""
    return f"checkpoints/{step.identity}/state.safetensors"


def fit(
    step: Step,
    data: TrainingData,
    start: Path,
    seed: int,
    record: Callable[[Mapping[str, float], int], None],
) -> Fitted:
    """Leaves the model in the step's scratch folder."""
    from ...training.batching.rows import write_rows

    if not write_rows(step.scratch / TRAIN_FILE, data.train):
        raise InputError("There are no training reports left to learn from.")
    write_rows(step.scratch / VALIDATION_FILE, data.validation, MOST_VALIDATION_ROWS)
    spec = TrainSpec(
        objective=data.objective, start=start, seed=seed, checkpoint_key=checkpoint_key(step)
    )
    if isinstance(spec.objective, Denoise) and TEMPLATE_VARIABLE in os.environ:
        fitted = run_trainjob(spec, spec.objective.settings.nodes, step, record)
    else:
        from ...training.launch import run_training

        fitted = run_training(spec, step.scratch, record)
    step.log_metrics(
        {
            **{f"start_{figure}": value for figure, value in fitted.before.items()},
            **{f"kept_{figure}": value for figure, value in fitted.after.items()},
            "batch_size": fitted.batch_size,
            "learning_rate": fitted.learning_rate,
            "examples_per_second": fitted.examples_per_second,
        }
    )
    return fitted
