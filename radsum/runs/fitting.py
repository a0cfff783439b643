"""What the training steps share: run a spec, record it, and register the model that it made."""

import os
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from ..data.dataset import Split, load_split
from ..errors import InputError
from ..registry.refs import Check, ModelRef
from ..report import Report
from ..storage.workspace import Workspace
from ..training.spec import (
    MODEL_FOLDER,
    TRAIN_FILE,
    VALIDATION_FILE,
    Denoise,
    Fitted,
    Objective,
    TrainSpec,
)
from .run import Step
from .trainjob import TEMPLATE_VARIABLE, run_trainjob

# Given the trained model's folder, adds what else the part needs, and gives its own checks.
Complete = Callable[[Path], Sequence[Check]]

MOST_VALIDATION_ROWS = 1000
# A copy of a model that already suits its data may not gain; it must not clearly lose.
_LOSS_ALLOWANCE = 1.25
_NEGLIGIBLE_LOSS = 0.05


@dataclass(frozen=True, repr=False)
class Lesson:
    """What to learn, from which weights and rows."""

    objective: Objective
    start: Path
    seed: int
    train: Iterable[object]
    validation: Iterable[object]


def reports_in(workspace: Workspace, splits: Iterable[Split]) -> Iterable[Report]:
    return chain.from_iterable(load_split(workspace, split) for split in splits)


def sample_of(
    workspace: Workspace, splits: Sequence[Split], most: int, seed: int
) -> Iterable[Report]:
    """At most that many of the splits' reports, chosen at random, in their stored order."""
    count = sum(split.count for split in splits)
    chosen = set(random.Random(seed).sample(range(count), min(most, count)))
    return (report for place, report in enumerate(reports_in(workspace, splits)) if place in chosen)


def split_digests(role: str, splits: Iterable[Split]) -> dict[str, str]:
    return {f"{role}_{place}": split.digest for place, split in enumerate(splits)}


def checkpoint_key(step: Step) -> str:
    """The identity covers the data, so a checkpoint is never resumed on other data."""
    return f"checkpoints/{step.identity}/state.safetensors"


def fit(step: Step, lesson: Lesson, record: Callable[[Mapping[str, float], int], None]) -> Fitted:
    """Leaves the model in the step's scratch folder."""
    from ..training.rows import write_rows

    if not write_rows(step.scratch / TRAIN_FILE, lesson.train):
        raise InputError("There are no training reports left to learn from.")
    write_rows(step.scratch / VALIDATION_FILE, lesson.validation, MOST_VALIDATION_ROWS)
    spec = TrainSpec(
        objective=lesson.objective,
        start=lesson.start,
        seed=lesson.seed,
        checkpoint_key=checkpoint_key(step),
    )
    if isinstance(spec.objective, Denoise) and TEMPLATE_VARIABLE in os.environ:
        fitted = run_trainjob(spec, spec.objective.settings.nodes, step, record)
    else:
        from ..training.launch import run_training

        fitted = run_training(spec, step.scratch, record)
    step.log_metrics(
        {
            **{f"start_{figure}": value for figure, value in fitted.before.items()},
            **{f"kept_{figure}": value for figure, value in fitted.after.items()},
            "examples_per_second": fitted.examples_per_second,
        }
    )
    return fitted


def fit_part(
    step: Step,
    name: str,
    lesson: Lesson,
    *,
    trained_on: Sequence[Split],
    facts: Mapping[str, str],
    parent: ModelRef | None = None,
    complete: Complete = lambda trained: [],
) -> ModelRef:
    fitted = fit(step, lesson, step.log_metrics)
    part = step.register_part(
        name,
        step.scratch / MODEL_FOLDER,
        trained_on=trained_on,
        parents=[parent] if parent else [],
        checks=[_held_out_check(fitted), *complete(step.scratch / MODEL_FOLDER)],
        facts=facts,
    )
    step.workspace.delete(checkpoint_key(step))
    return part


def _held_out_check(fitted: Fitted) -> Check:
    name = "held-out loss"
    if not fitted.after:
        return Check(name=name, passed=True, detail="Not judged: nothing was held out.")
    before, after = fitted.before["loss"], fitted.after["loss"]
    return Check(
        name=name,
        passed=after <= before * _LOSS_ALLOWANCE + _NEGLIGIBLE_LOSS,
        detail=f"{before:.3f} before training and {after:.3f} after.",
        numbers={"before": before, "after": after},
    )
