"""Weekly retraining: `python -m benchmarks.weeks TRAIN TEST`.

It trains on the first part of TRAIN, adds a tenth more reports in each of ten weeks, and compares
the warm-started result, and the last week's time, with one training on all the reports.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import radsum
from radsum.cli.output import print_table
from radsum.data.dataset import report_fields
from radsum.evaluation.results import SERVED
from radsum.training.base_models.families import QUICK_BART

from .workload import SOURCE, reports, timed

GROWTH = 1.1


def retrain(name: str, exports: Path, test: Path, **settings: object) -> list[object]:
    # Pinned, because the default recipe changes at 1,000 reports, which would end the chain.
    settings |= {f"summarizer.{key}": value for key, value in QUICK_BART.items()}
    results = []
    arguments = {"sources": {SOURCE: exports}, "tests": {SOURCE: test}, "settings": settings}
    seconds = timed(lambda: results.append(radsum.run(**arguments)))
    (result,) = results
    scores = result.evaluation.scores[SERVED]
    warm = sum("warm-started" in note for note in result.notes)
    rouge = [scores[metric] for metric in ("rouge1", "rouge2", "rougeL")]
    row = [name, warm, round(seconds), *rouge, scores["omitted"], result.outcome.decision]
    print(json.dumps(row), flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--weeks", type=int, default=10)
    parser.add_argument("--home", type=Path, help="keeps the store")
    options = parser.parse_args()
    lines = [json.dumps(report_fields(report)) + "\n" for report in reports(options.train)]
    ends = [round(len(lines) / GROWTH**left) for left in range(options.weeks, -1, -1)]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in os.environ if name.startswith(("RADSUM_", "MLFLOW_TRACK"))]:
            del os.environ[name]
        os.environ["RADSUM_HOME"] = str(options.home or Path(scratch, "home"))
        exports = Path(scratch, "exports")
        exports.mkdir()
        for week, (first, end) in enumerate(zip([0, *ends], ends, strict=False)):
            (exports / f"week{week}.jsonl").write_text("".join(lines[first:end]))
            rows.append(retrain(f"week {week}, {end} reports", exports, options.test))
        rows.append(retrain("afresh", exports, options.test, **{"warm_start.enabled": False}))
    columns = ["Run", "Warm parts", "Seconds", "ROUGE-1", "ROUGE-2", "ROUGE-L", "Omitted", "Gate"]
    print_table("Weekly retraining", columns, rows)


if __name__ == "__main__":
    main()
