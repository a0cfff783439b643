"""The one training loop."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch

from ..errors import RadsumError
from ..progress import Progress, say
from .checkpoint import State, load_checkpoint, save_checkpoint
from .engines import Engine, SingleEngine, keep_freed_memory
from .objectives.tasks import build_task
from .rows import Order, Rows
from .spec import MODEL_FOLDER, TRAIN_FILE, VALIDATION_FILE, Fitted, TrainSpec

Record = Callable[[Mapping[str, float], int], None]
_POINTS_ON_CURVE = 50


def learning_rate_share(step: int, steps: int, warmup: float) -> float:
    rising = math.ceil(steps * warmup)
    return (step + 1) / rising if step < rising else (steps - step) / (steps - rising)


class Training:
    """Trains the spec in `folder`. Only rank zero records, shows progress and saves the model."""

    def __init__(self, spec: TrainSpec, folder: Path, record: Record, *, distributed: bool) -> None:
        keep_freed_memory()
        torch.manual_seed(spec.seed)
        self._spec, self._folder, self._settings = spec, folder, spec.objective.settings
        self._rows, self._held_out = Rows(folder / TRAIN_FILE), Rows(folder / VALIDATION_FILE)
        self._task = build_task(spec, [self._rows, self._held_out])
        self._engine: Engine
        if distributed:
            from .zero import ZeroEngine

            any_batch, _ = self._task.batch([(self._rows[0], [0])])
            self._engine = ZeroEngine(self._task.module, self._settings, any_batch)
        else:
            self._engine = SingleEngine(self._task.module, self._settings)
        self._record: Record = record if self._engine.rank == 0 else lambda values, step: None
        # A batch larger than the data would only repeat it, but every piece needs an example.
        pieces = self._engine.world * self._settings.accumulation
        self._batch_size = size = max(min(self._settings.batch_size, len(self._rows)), pieces)
        self._order = Order(self._rows, size, spec.seed)
        self._steps = math.ceil(self._settings.epochs * len(self._rows) / size)

    def run(self) -> Fitted:
        state = self._start()
        first, leads = state.place.step, self._engine.rank == 0
        progress = Progress("step", self._steps - first)
        started = saved = time.monotonic()
        losses: list[float] = []
        with stop_requests() as stop:
            for step in range(first, self._steps):
                losses.append(loss := self._step(step))
                state.place = state.place.model_copy(update={"step": step + 1})
                if leads:
                    progress.advance(note=f"loss {loss:.3f}")
                if len(losses) >= self._steps / _POINTS_ON_CURVE:
                    self._record({"loss": float(np.mean(losses))}, step + 1)
                    losses.clear()
                if step + 1 == self._steps:
                    break
                if self._epochs_done(step + 1) > self._epochs_done(step):
                    self._end_epoch(state)
                due = time.monotonic() - saved >= self._settings.checkpoint_minutes * 60
                # Ranks must agree, as saving is collective.
                any_due, stopping = self._engine.total([due, stop.is_set()])
                if self._spec.checkpoint_key and (any_due or stopping):
                    save_checkpoint(self._spec.checkpoint_key, self._engine, state, self._folder)
                    saved = time.monotonic()
                if stopping:
                    raise RadsumError(
                        f"Training was stopped at step {step + 1} of {self._steps}. "
                        "The same command resumes it."
                    )
        rate = (self._steps - first) * self._batch_size / (time.monotonic() - started)
        after = self._end_epoch(state)
        if state.kept:
            self._engine.write(state.kept)
            after = self._validate()
        weights = state.kept or self._engine.read()
        if leads:
            self._task.save(weights, self._folder / MODEL_FOLDER)
        return Fitted(
            before=state.place.before,
            after=after,
            last_loss=loss,
            steps=self._steps,
            resumed_at=first,
            examples_per_second=rate,
        )

    def _start(self) -> State:
        key = self._spec.checkpoint_key
        state = load_checkpoint(key, self._engine, self._folder) if key else State()
        if not state.place.step:
            state.place = state.place.model_copy(update={"before": self._validate()})
        elif self._engine.rank == 0:
            say(f"Resuming at step {state.place.step} of {self._steps}")
        return state

    def _step(self, step: int) -> float:
        engine, seed, pieces = self._engine, self._spec.seed, self._settings.accumulation
        # Seeding by step makes a resumed run drop out the same units.
        torch.manual_seed(int(np.random.default_rng([seed, step, engine.rank]).integers(2**62)))
        mine = [
            (self._rows[index], [seed, epoch, index])
            for epoch, index in self._order.batch(step)[engine.rank :: engine.world]
        ]
        batches = [self._task.batch(mine[piece::pieces]) for piece in range(pieces)]
        # Dividing by the whole step's count weighs each token alike, however the step is cut.
        (count,) = engine.total([sum(size for _, size in batches)])
        share = learning_rate_share(step, self._steps, self._settings.warmup)
        self._task.module.train()
        own = 0.0
        for piece, (batch, _) in enumerate(batches, 1):
            loss = engine.forward(batch)[0] / count
            own += loss.item()
            engine.backward_and_step(
                loss, self._settings.learning_rate * share, last_microbatch=piece == pieces
            )
        (mean,) = engine.total([own])
        _require_finite(mean, step + 1)
        return mean

    def _epochs_done(self, steps: int) -> int:
        return steps * self._batch_size // len(self._rows)

    def _end_epoch(self, state: State) -> dict[str, float]:
        """Validate, and update the weights that will be kept."""
        place, figures = state.place, self._validate()
        self._record({f"validation_{name}": value for name, value in figures.items()}, place.step)
        if figures:
            _require_finite(figures["loss"], place.step)
        if self._settings.keep == "best" and figures:
            if place.best_score is None or figures["score"] >= place.best_score:
                state.kept = self._engine.read()
                state.place = place.model_copy(update={"best_score": figures["score"]})
        elif self._settings.keep == "average" and place.step * 2 > self._steps:
            for name, value in self._engine.read().items():
                state.kept[name] = state.kept.get(name, value).lerp(value, 1 / (place.averaged + 1))
            state.place = place.model_copy(update={"averaged": place.averaged + 1})
        return figures

    def _validate(self) -> dict[str, float]:
        self._task.module.eval()
        with torch.no_grad():
            rows = self._held_out
            return self._task.validate(self._engine.forward, rows) if len(rows) else {}


def _require_finite(loss: float, step: int) -> None:
    if not math.isfinite(loss):
        raise RadsumError(
            f"The loss became {loss} at step {step}. Lower the learning rate, or use fp32."
        )


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    requested = threading.Event()
    previous = signal.signal(signal.SIGTERM, lambda *_: requested.set())
    try:
        yield requested
    finally:
        signal.signal(signal.SIGTERM, previous)
