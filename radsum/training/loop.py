"""The one training loop."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..errors import RadsumError
from ..progress import Progress, say
from .batching.microbatches import Cutter, activation_bytes, footprint
from .batching.plan import plan_batches, training_size
from .batching.rows import Order, Rows
from .checkpoint import Checkpoint, TrainState, load_checkpoint, save_checkpoint
from .engines import Engine, SingleEngine, keep_freed_memory
from .objectives.tasks import build_task
from .spec import MODEL_FOLDER, TRAIN_FILE, VALIDATION_FILE, Fitted, TrainSpec

Record = Callable[[Mapping[str, float], int], None]
_POINTS_ON_CURVE = 50


def learning_rate_share(step: int, steps: int, warmup: float) -> float:
    rising = math.ceil(steps * warmup)
    return (step + 1) / rising if step < rising else (steps - step) / (steps - rising)


@dataclass(frozen=True)
class Share:
    """One rank's part of a step. None stands for a microbatch in which it has no example."""

    microbatches: list[Any | None]
    count: int  # Of the tokens or examples that their losses are sums over.


class Training:
    """Trains the spec in `folder`. Only rank zero records, shows progress and saves the model."""

    def __init__(self, spec: TrainSpec, folder: Path, record: Record, *, distributed: bool) -> None:
        keep_freed_memory()
        torch.manual_seed(spec.seed)
        self._spec, self._folder, self._settings = spec, folder, spec.objective.settings
        self._rows, self._held_out = Rows(folder / TRAIN_FILE), Rows(folder / VALIDATION_FILE)
        self._task = build_task(spec, [self._rows, self._held_out])
        self._any_batch, _ = self._task.batch([(self._rows[0], [0])])
        bytes_per_token, padded = footprint(self._task.module, self._settings)
        self._engine: Engine
        if distributed:
            from .zero import ZeroEngine

            self._engine = ZeroEngine(self._task.module, self._settings, self._any_batch)
        else:
            self._engine = SingleEngine(self._task.module, self._settings)
        self._leads = self._engine.rank == 0
        self._record: Record = record if self._leads else lambda values, step: None
        fitting = self._engine.broadcast(activation_bytes()) / bytes_per_token
        most_tokens = self._settings.microbatch_tokens or fitting
        self._cutter = Cutter(self._engine.world, most_tokens, self._settings.accumulation, padded)
        self._checkpoint = self._resume() or self._begin()
        self._plan = self._checkpoint.state.plan
        self._order = Order(self._rows, self._plan.batch_size, spec.seed)

    def run(self) -> Fitted:
        first, plan = self._checkpoint.state.step, self._plan
        started = time.monotonic()
        last_loss = self._train(first)
        rate = (plan.steps - first) * plan.batch_size / (time.monotonic() - started)
        after = self._end_epoch()
        state, weights = self._checkpoint.state, self._checkpoint.kept
        if state.best_score is not None or state.averaged:
            self._engine.write(weights)
            after = self._validate()
        else:
            weights = self._engine.read()
        if self._leads:
            self._task.save(weights, self._folder / MODEL_FOLDER)
        return Fitted(
            before=state.before,
            after=after,
            last_loss=last_loss,
            resumed_at=first,
            examples_per_second=rate,
            **plan.model_dump(),
        )

    def share(self, step: int) -> Share:
        examples, seed = self._order.batch(step), self._spec.seed
        tokens = [self._spec.objective.tokens(self._rows.size(index)) for _, index in examples]
        batches, count = [], 0
        for chosen in self._cutter.cut(tokens, self._engine.rank):
            own = [(self._rows[examples[at][1]], [seed, *examples[at]]) for at in chosen]
            batch, size = self._task.batch(own) if own else (None, 0)
            batches.append(batch)
            count += size
        return Share(batches, count)

    def step(self, step: int, share: Share, count: float) -> Tensor:
        """Queues one update, and gives this rank's part of its loss without waiting for a GPU.

        Dividing by the whole step's `count` weighs each token alike, however the step is cut.
        """
        engine, plan = self._engine, self._plan
        # Seeding by step makes a resumed run drop out the same units.
        seeds = np.random.default_rng([self._spec.seed, step, engine.rank])
        torch.manual_seed(int(seeds.integers(2**62)))
        rate = plan.learning_rate * learning_rate_share(step, plan.steps, self._settings.warmup)
        self._task.module.train()
        losses = []
        for number, batch in enumerate(share.microbatches, 1):
            if batch is None:  # The other ranks wait for this one's gradients.
                loss = engine.forward(self._any_batch)[0] * 0
            else:
                loss = engine.forward(batch)[0] / count
            losses.append(loss.detach())
            engine.backward_and_step(loss, rate, last_microbatch=number == len(share.microbatches))
        return torch.stack(losses).sum()

    def _resume(self) -> Checkpoint | None:
        key = self._spec.checkpoint_key
        found = load_checkpoint(key, self._engine, self._folder) if key else None
        if found and self._leads:
            say(f"Resuming at step {found.state.step} of {found.state.plan.steps}")
        return found

    def _begin(self) -> Checkpoint:
        gpus = self._engine.world if torch.cuda.is_available() else 0
        plan = plan_batches(self._settings, training_size(self._spec, self._rows), gpus)
        if plan.learning_rate != self._settings.learning_rate and self._leads:
            say(f"{plan.batch_size} examples a step, at a rate of {plan.learning_rate:.2g}")
        return Checkpoint(TrainState(plan=plan, before=self._validate()))

    def _train(self, first: int) -> float:
        """Gives the last step's loss."""
        steps, key = self._plan.steps, self._spec.checkpoint_key
        progress, saved = Progress("step", steps - first), time.monotonic()
        losses: list[float] = []
        share = self.share(first)
        (count,) = self._engine.total([share.count])
        with stop_requests() as stop:
            for done in range(first + 1, steps + 1):
                own_loss = self.step(done - 1, share, count)
                share = self.share(done)  # Tokenized while a GPU works through the step.
                due = time.monotonic() - saved >= self._settings.checkpoint_minutes * 60
                # The step's one wait. Ranks must also agree on saving, which is collective.
                loss, count, any_due, stopping = self._engine.total(
                    [own_loss.item(), share.count, due, stop.is_set()]
                )
                _require_finite(loss, done)
                self._note(step=done)
                if self._leads:
                    progress.advance(note=f"loss {loss:.3f}")
                losses.append(loss)
                if len(losses) >= steps / _POINTS_ON_CURVE:
                    self._record({"loss": float(np.mean(losses))}, done)
                    losses.clear()
                if done == steps:
                    break
                if self._validates_after(done):
                    self._end_epoch()
                if key and (any_due or stopping):
                    save_checkpoint(key, self._engine, self._checkpoint, self._folder)
                    saved = time.monotonic()
                if stopping:
                    raise RadsumError(
                        f"Training was stopped at step {done} of {steps}. "
                        "The same command resumes it."
                    )
        return loss

    def _note(self, **changes: float) -> None:
        self._checkpoint.state = self._checkpoint.state.model_copy(update=changes)

    def _validates_after(self, step: int) -> bool:
        """At an epoch's end, unless that only adds a point to a curve that is about to end."""
        is_last_whole = self._epochs_done(step) == self._epochs_done(self._plan.steps)
        ends_epoch = self._epochs_done(step) > self._epochs_done(step - 1)
        return ends_epoch and not (is_last_whole and self._settings.keep == "last")

    def _epochs_done(self, steps: int) -> int:
        return steps * self._plan.batch_size // len(self._rows)

    def _end_epoch(self) -> dict[str, float]:
        """Validate, and update the weights that will be kept."""
        state, kept, figures = self._checkpoint.state, self._checkpoint.kept, self._validate()
        self._record({f"validation_{name}": value for name, value in figures.items()}, state.step)
        if figures:
            _require_finite(figures["loss"], state.step)
        if self._settings.keep == "best" and figures:
            if state.best_score is None or figures["score"] >= state.best_score:
                kept.update(self._engine.read())
                self._note(best_score=figures["score"])
        elif self._settings.keep == "average" and state.step * 2 > self._plan.steps:
            for name, value in self._engine.read().items():
                kept[name] = kept.get(name, value).lerp(value, 1 / (state.averaged + 1))
            self._note(averaged=state.averaged + 1)
        return figures

    def _validate(self) -> dict[str, float]:
        self._task.module.eval()
        with torch.no_grad():
            rows = self._held_out
            figures = self._task.validate(self._engine.forward, rows) if len(rows) else {}
        # GPUs may round differently, and every rank must choose the same best epoch.
        return self._engine.broadcast(figures)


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
