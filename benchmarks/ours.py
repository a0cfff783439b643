"""radsum's side of each case, with default settings."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import radsum
from radsum.inference.clinical.observations import OBSERVATIONS
from radsum.training.base_models.find import find_base_model
from radsum.training.batching.rows import write_rows
from radsum.training.settings.parts import PredictorSettings, PretrainSettings, SummarizerSettings
from radsum.training.spec import (
    TRAIN_FILE,
    VALIDATION_FILE,
    Classify,
    Denoise,
    Summarize,
    TrainSpec,
)

from .workload import LONG_WINDOW_BATCH, SOURCE, Timing, Workload, reports, timed


def _train(objective: Any, base: str, rows: Sequence[object]) -> tuple[float, int, float]:
    """One epoch's seconds, tokens and operations. Like the peers', it has no load or save."""
    import torch
    from torch.nn.modules.module import register_module_forward_hook

    from radsum.training.architectures.packed import PackedBart
    from radsum.training.loop import Training

    tokens = operations = 0

    def count(module: Any, inputs: Any, output: Any) -> None:
        nonlocal tokens, operations
        if isinstance(module, torch.nn.Linear):
            # A multiplication and an addition, forward and for each of two gradients.
            operations += 6 * module.in_features * output.numel()
        elif isinstance(module, PackedBart):
            tokens += len(inputs[0].source) + len(inputs[0].labels)

    with tempfile.TemporaryDirectory() as scratch, register_module_forward_hook(count):
        folder = Path(scratch)
        write_rows(folder / TRAIN_FILE, rows)
        write_rows(folder / VALIDATION_FILE, [])
        spec = TrainSpec(objective=objective, start=find_base_model(base).folder, seed=0)
        fitted = Training(spec, folder, lambda values, step: None, distributed=False).run()
    seconds = fitted.steps * fitted.batch_size / fitted.examples_per_second
    return seconds, tokens, operations


def fine_tune(work: Workload) -> Timing:
    rows, settings = work.pairs(), SummarizerSettings(epochs=1)
    seconds, _, operations = _train(Summarize(settings=settings), work.bart, rows)
    return Timing(len(rows), seconds, operations)


def fine_tune_beside_busy(work: Workload) -> Timing:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            return fine_tune(work)
        finally:
            busy.kill()


def pretrain(work: Workload, *, long: bool) -> Timing:
    settings = PretrainSettings(batch_size=LONG_WINDOW_BATCH if long else 16)
    rows = work.windows(long=long)
    seconds, tokens, operations = _train(Denoise(settings=settings), work.bart, rows)
    return Timing(tokens, seconds, operations)


pretrain_short, pretrain_long = partial(pretrain, long=False), partial(pretrain, long=True)


def train_predictor(work: Workload) -> Timing:
    rows, classes = work.labelled(), len(OBSERVATIONS)
    objective = Classify(
        settings=PredictorSettings(epochs=1),
        classes=classes,
        positive_weights=(1,) * classes,
    )
    seconds, _, operations = _train(objective, work.encoder, rows)
    return Timing(len(rows), seconds, operations)


def run_dag(work: Workload) -> Timing:
    """The command, from its start to its end. With a model in the store, it is a rerun."""
    models = dict.fromkeys(("pretrain", "summarizer", "writer"), work.bart)
    models |= dict.fromkeys(("reader", "predictor", "router"), work.encoder)
    command = [sys.executable, "-m", "radsum", "run"]
    command += ["--source", f"{SOURCE}={work.train}", "--test", f"{SOURCE}={work.test}"]
    for part, model in models.items():
        command += ["--set", f"{part}.base_model={model}"]
    return Timing(1, timed(lambda: subprocess.run(command, check=True)))


rerun_dag = run_dag


def summarize(work: Workload) -> Timing:
    """Parts load at their first use, and the peer's loading is not timed either."""
    model, rows = radsum.load(), reports(work.test)
    list(model.summarize(reports(work.train)[:20]))
    return Timing(len(rows), timed(lambda: list(model.summarize(rows))))


def score_rouge(work: Workload) -> Timing:
    from radsum.evaluation.metrics.rouge import rouge

    pairs = work.impression_pairs()
    rouge("Loads the stemmer.", "So does the peer.")
    return Timing(len(pairs), timed(lambda: [rouge(*pair) for pair in pairs]))


def multiply(work: Workload) -> Timing:
    """The hardware's limit: the best rate of one large matrix product, in training's precision."""
    import torch

    from radsum.training.engines import compute_type

    device, size = ("cuda", 8192) if torch.cuda.is_available() else ("cpu", 2048)
    matrix = torch.randn(size, size, device=device).to(compute_type("auto"))
    return Timing(
        2 * size**3, min(timed(lambda: (matrix @ matrix)[0, 0].item()) for _ in range(50))
    )
