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

from .workload import STOCK_EPOCHS, Timing, Workload, reports, turn_off_bf16, use_own_store


class BenchmarkCase(NamedTuple):
    unit: str
    ours: str
    peer: str
    target: float
    needs_model: bool = False


CASES = {
    "fine-tuning": BenchmarkCase("reports/s", "fine_tune", "stock.fine_tune", 3),
    "pretraining": BenchmarkCase("tokens/s", "pretrain_short", "stock.pretrain_short", 3),
    "pretraining-long": BenchmarkCase("tokens/s", "pretrain_long", "stock.pretrain_long", 3),
    "predictor": BenchmarkCase("reports/s", "train_predictor", "stock.train_predictor", 2),
    "busy": BenchmarkCase("reports/s", "fine_tune_beside_busy", "ours.fine_tune", 1 / 2.2),
    "dag": BenchmarkCase("runs/hour", "run_dag", "stock.fine_tune", 4),
    "rerun": BenchmarkCase("runs/hour", "rerun_dag", "", 1, True),  # Its peer is the allowed time.
    "drafting": BenchmarkCase("reports/s", "summarize", "stock.summarize_by_generate", 15, True),
    "ctranslate2": BenchmarkCase(
        "reports/s", "summarize", "stock.summarize_by_ctranslate2", 1.5, True
    ),
    "rouge": BenchmarkCase("pairs/s", "score_rouge", "stock.score_rouge", 5),
}
RERUN_SECONDS = 10
DAG_TARGET_WITHOUT_BF16 = 3
_LONGEST_REPEATED_SECONDS = 300


def _measure_here(side: str, name: str, work: Workload) -> tuple[Timing, float]:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # The trainer prints its log.
    if side == "stock":  # It runs with OpenMP's own default, which importing radsum has changed.
        os.environ.pop("GOMP_SPINCOUNT")
    timing = getattr(import_module(f"{__package__}.{side}"), name)(work)
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return timing, peak / (2**30 if sys.platform == "darwin" else 2**20)


@cache
def measure(function: str, work: Workload, runs: int = 1) -> tuple[Timing, float]:
    """The middle run, and its largest process's peak of main memory in GiB."""
    found: list[tuple[Timing, float]] = []
    here = import_module(__spec__.name)._measure_here
    while len(found) < runs and not (found and found[0][0].seconds > _LONGEST_REPEATED_SECONDS):
        say(f"Timing {function}")
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            found.append(fresh.submit(here, *function.split("."), work).result())
        say(f"{function}: {found[-1][0].amount:g} in {found[-1][0].seconds:.2f} s")
    return sorted(found, key=lambda each: each[0].seconds)[len(found) // 2]


def compare(name: str, work: Workload, runs: int) -> dict[str, Any]:
    from radsum.inference.backends.general.precision import has_bfloat16

    case = CASES[name]
    if case.needs_model and not (home_path() / "mlflow.db").exists():
        measure("ours.run_dag", work, 1)
    # A second run of the DAG would reuse the first one's steps.
    ours, our_peak = measure(f"ours.{case.ours}", work, 1 if name == "dag" else runs)
    limit, _ = measure("ours.multiply", work)
    our_rate = ours.amount / ours.seconds * (3600 if case.unit == "runs/hour" else 1)
    if name == "rerun":
        stock_rate, stock_peak = 3600 / RERUN_SECONDS, None
    else:
        stock, stock_peak = measure(case.peer, work, runs)
        stock_rate = stock.amount / stock.seconds
    if name == "dag":
        stock_rate *= 3600 / (STOCK_EPOCHS * len(reports(work.train)))
    return {
        "case": name,
        "unit": case.unit,
        "radsum": our_rate,
        "peer": stock_rate,
        "ratio": our_rate / stock_rate,
        "target": DAG_TARGET_WITHOUT_BF16 if name == "dag" and not has_bfloat16() else case.target,
        "share_of_limit": ours.operations / ours.seconds / (limit.amount / limit.seconds) or None,
        "radsum_gib": our_peak,
        "peer_gib": stock_peak,
    }


def machine(work: Workload) -> dict[str, Any]:
    import torch

    limit, _ = measure("ours.multiply", work)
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
    parser.add_argument("--runs", type=int, default=3, help="of each side; the middle one counts")
    parser.add_argument("--epoch-reports", type=int, help="time an epoch on this many reports")
    parser.add_argument("--no-bf16", action="store_true", help="turn it off for both sides")
    options = parser.parse_args()
    if options.home and options.home.exists() and "dag" in options.only:
        parser.error("--home must be new, or the DAG would reuse its steps")

    if options.no_bf16:
        turn_off_bf16()
    work = Workload(
        options.train, options.test, options.bart, options.encoder, options.epoch_reports
    )
    with tempfile.TemporaryDirectory() as scratch:
        use_own_store(options.home or Path(scratch))
        rows = [compare(name, work, options.runs) for name in CASES if name in options.only]
        facts = machine(work)
    title = ", ".join(f"{name}: {value}" for name, value in facts.items())
    print_table(title, list(rows[0]), [list(row.values()) for row in rows])
    options.json.parent.mkdir(parents=True, exist_ok=True)
    options.json.write_text(json.dumps({"machine": facts, "cases": rows}, indent=2))


if __name__ == "__main__":
    main()
