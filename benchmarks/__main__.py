"""Times radsum beside its peers, each in a new process: `make bench`."""

import argparse
import json
import os
import platform
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from radsum.cli.output import print_table
from radsum.data.sample.reports import sample_sources
from radsum.inference.backends.runtime import cores
from radsum.progress import say
from radsum.storage.workspace import home_path

from .workload import STOCK_EPOCHS, Timing, Workload


class Case(NamedTuple):
    unit: str
    ours: str
    stock: str
    target: float


CASES = {
    "fine-tuning": Case("reports/s", "fine_tune", "fine_tune", 3),
    "pretraining": Case("tokens/s", "pretrain_short", "pretrain_short", 3),
    "pretraining-long": Case("tokens/s", "pretrain_long", "pretrain_long", 3),
    "predictor": Case("reports/s", "train_predictor", "train_predictor", 2),
    "dag": Case("runs/hour", "run_dag", "fine_tune", 1),
    "ensemble-generate": Case("reports/s", "summarize", "summarize_by_generate", 12),
    "ensemble-ctranslate2": Case("reports/s", "summarize", "summarize_by_ctranslate2", 1.5),
    "rouge": Case("pairs/s", "score_rouge", "score_rouge", 5),
}


def _measure_here(side: str, name: str, work: Workload) -> tuple[Timing, float]:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # The trainer prints its log.
    timing = getattr(import_module(f"{__package__}.{side}"), name)(work)
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return timing, peak / (2**30 if sys.platform == "darwin" else 2**20)


@cache
def measure(side: str, name: str, work: Workload) -> tuple[Timing, float]:
    """Also the largest process's peak of main memory, in GiB."""
    say(f"Timing {side}.{name}")
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(import_module(__spec__.name)._measure_here, side, name, work).result()


def compare(name: str, work: Workload) -> dict[str, Any]:
    case = CASES[name]
    if case.ours == "summarize" and not (home_path() / "mlflow.db").exists():
        measure("ours", "run_dag", work)  # Trains the model.
    ours, our_peak = measure("ours", case.ours, work)
    stock, stock_peak = measure("stock", case.stock, work)
    limit, _ = measure("ours", "multiply", work)
    our_rate, stock_rate = ours.amount / ours.seconds, stock.amount / stock.seconds
    if name == "dag":
        our_rate, stock_rate = 3600 * our_rate, 3600 / (STOCK_EPOCHS * stock.seconds)
    return {
        "case": name,
        "unit": case.unit,
        "radsum": our_rate,
        "peer": stock_rate,
        "ratio": our_rate / stock_rate,
        "target": case.target,
        "share_of_limit": ours.operations / ours.seconds / (limit.amount / limit.seconds) or None,
        "radsum_gib": our_peak,
        "peer_gib": stock_peak,
    }


def machine(work: Workload) -> dict[str, Any]:
    import torch

    limit, _ = measure("ours", "multiply", work)
    return {
        "processor": f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}",
        "cores": cores(),
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
        "gflops": round(limit.amount / limit.seconds / 1e9),
    }


def main() -> None:
    train, test = sample_sources().values()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", type=Path, default=train, help="by default, synthetic reports")
    parser.add_argument("--test", type=Path, default=test)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--json", type=Path, default="build/bench.json")
    parser.add_argument("--home", type=Path, help="keeps the DAG's model for a later --only")
    parser.add_argument("--bart", default=Workload.bart)
    parser.add_argument("--encoder", default=Workload.encoder)
    options = parser.parse_args()
    if options.home and options.home.exists() and "dag" in options.only:
        parser.error("--home must be new, or the DAG would reuse its steps")

    work = Workload(options.train, options.test, options.bart, options.encoder)
    with tempfile.TemporaryDirectory() as scratch:
        # The DAG promotes a model, so it must never reach a real registry.
        for name in [name for name in os.environ if name.startswith(("RADSUM_", "MLFLOW_TRACK"))]:
            del os.environ[name]
        os.environ["RADSUM_HOME"] = str(options.home or scratch)
        rows = [compare(name, work) for name in CASES if name in options.only]
        facts = machine(work)
    title = ", ".join(f"{name}: {value}" for name, value in facts.items())
    print_table(title, list(rows[0]), [list(row.values()) for row in rows])
    options.json.parent.mkdir(parents=True, exist_ok=True)
    options.json.write_text(json.dumps({"machine": facts, "cases": rows}, indent=2))


if __name__ == "__main__":
    main()
