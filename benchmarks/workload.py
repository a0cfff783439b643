"""The work that radsum and its peers are both given."""

import os
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from radsum.data.readers import read_reports
from radsum.inference.backends.inputs import model_input, tidy
from radsum.inference.clinical.labeler import RuleLabeler
from radsum.inference.clinical.observations import binary
from radsum.report import Report
from radsum.training.objectives.windows import windows
from radsum.training.settings.parts import BART_BASE, SMALL_ENCODER

SOURCE = "bench"
STOCK_EPOCHS = 6
ROUGE_PAIRS = 10_000
SHORT_WINDOWS, LONG_WINDOWS, LONG_WINDOW_BATCH = 480, 16, 4


class Timing(NamedTuple):
    amount: float
    seconds: float
    operations: float = 0  # The arithmetic that the work can't be done without.


def turn_off_bf16() -> None:
    """In the processes that start from now on, radsum's and the peers' alike."""
    os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"


def use_own_store(home: Path) -> None:
    """The DAG promotes a model, so it must never reach a real registry."""
    for name in [name for name in os.environ if name.startswith(("RADSUM_", "MLFLOW_TRACK"))]:
        del os.environ[name]
    os.environ["RADSUM_HOME"] = str(home)


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@dataclass(frozen=True)
class Workload:
    train: Path
    test: Path
    bart: str = BART_BASE
    encoder: str = SMALL_ENCODER
    epoch_reports: int | None = None  # A timed epoch reads at most this many.

    def pairs(self) -> list[tuple[str, str]]:
        chosen = reports(self.train)[: self.epoch_reports]
        return [(text(report), tidy(report.impression)) for report in chosen]

    def labelled(self) -> list[tuple[str, tuple[bool, ...]]]:
        texts, impressions = zip(*self.pairs(), strict=True)
        return list(zip(texts, map(binary, RuleLabeler().label(impressions)), strict=True))

    def windows(self, *, long: bool) -> list[list[str]]:
        """A report each, or reports joined to fill the model's positions, as long notes do."""
        documents = [f"{each.findings}\n{each.impression}" for each in reports(self.train)]
        if long:
            return list(islice(windows("\n".join(documents), 1000), LONG_WINDOWS))
        return [next(windows(document, 1000)) for document in documents[:SHORT_WINDOWS]]

    def impression_pairs(self) -> list[list[str]]:
        impressions = [report.impression for report in reports(self.train)]
        choose = random.Random(0).choices
        return [choose(impressions, k=2) for _ in range(ROUGE_PAIRS)]


def reports(path: Path) -> list[Report]:
    return [row for row in read_reports(str(path)) if isinstance(row, Report)]


def text(report: Report) -> str:
    return model_input(report.findings, report.background)
