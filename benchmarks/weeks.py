"""Weekly retraining: `python -m benchmarks.weeks TRAIN TEST`.

It trains on the first part of TRAIN, adds a tenth more reports in each of ten weeks, and compares
the warm-started result, and the last week's time, with one training on all the reports.
"""

import argparse
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import radsum
from radsum.cli.output import print_table
from radsum.data.dataset import report_fields
from radsum.evaluation.results import SERVED
from radsum.registry.relocation import ARTIFACTS
from radsum.training.base_models.families import QUICK_BART

from .workload import SOURCE, reports, timed, turn_off_bf16, use_own_store

GROWTH = 1.1


def retrain(name: str, exports: Path, test: Path, **settings: object) -> list[Any]:
    # Pinned, because the default recipe changes at 1,000 reports, which would end the chain.
    settings |= {f"summarizer.{key}": value for key, value in QUICK_BART.items()}
    results = []
    arguments = {"sources": {SOURCE: exports}, "tests": {SOURCE: test}, "settings": settings}
    seconds = timed(lambda: results.append(radsum.run(**arguments)))
    (result,) = results
    scores = result.evaluation.scores[SERVED]
    warm = sum("warm-started" in note for note in result.notes)
    rouge = [scores[metric] for metric in ("rouge1", "rouge2", "rougeL")]
    row = [name, round(seconds), warm, *rouge, scores["omitted"], result.outcome.decision]
    print(json.dumps(row), flush=True)
    return row


def retrain_a_copy(home: Path, name: str, exports: Path, test: Path, **settings: Any) -> list[Any]:
    """In the store itself, a second run would reuse the first one's steps."""
    with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
        copy = Path(scratch, "home")
        shutil.copytree(home / ARTIFACTS, copy / ARTIFACTS, copy_function=os.link)
        shutil.copytree(
            home, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns(ARTIFACTS, "runs")
        )
        use_own_store(copy)
        return retrain(name, exports, test, **settings)


def last_week(home: Path, name: str, exports: Path, test: Path, runs: int) -> Iterator[list[Any]]:
    """The middle of several warm starts, and then one training afresh."""
    repeats = [retrain_a_copy(home, name, exports, test) for _ in range(runs)]
    yield sorted(repeats)[runs // 2]
    yield retrain_a_copy(home, f"{name}, afresh", exports, test, **{"warm_start.enabled": False})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--weeks", type=int, default=10)
    parser.add_argument("--runs", type=int, default=3, help="of the last week")
    parser.add_argument("--no-bf16", action="store_true", help="time the last week without it too")
    parser.add_argument("--home", type=Path, help="keeps the store, as it is before the last week")
    options = parser.parse_args()
    lines = [json.dumps(report_fields(report)) + "\n" for report in reports(options.train)]
    ends = [round(len(lines) / GROWTH**left) for left in range(options.weeks, -1, -1)]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        use_own_store(home := options.home or Path(scratch, "home"))
        exports = Path(scratch, "exports")
        exports.mkdir()
        for week, (first, end) in enumerate(zip([0, *ends], ends, strict=False)):
            (exports / f"week{week}.jsonl").write_text("".join(lines[first:end]))
            name = f"week {week}, {end} reports"
            if week < options.weeks:
                rows.append(retrain(name, exports, options.test))
        rows += last_week(home, name, exports, options.test, options.runs)
        if options.no_bf16:
            turn_off_bf16()
            rows += last_week(home, f"{name}, no bf16", exports, options.test, options.runs)
    columns = ["Run", "Seconds", "Warm parts", "ROUGE-1", "ROUGE-2", "ROUGE-L", "Omitted", "Gate"]
    print_table("Weekly retraining", columns, rows)


if __name__ == "__main__":
    main()
