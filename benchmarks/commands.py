"""Times the commands, the Python API and the server, on short and long reports, with peak memory.

python -m benchmarks.commands POOL [--sizes 1 1000 100000] [--words 30 300] [--only COMMAND...]

An abnormal report joins findings drawn from POOL. Drafting uses the champion.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from radsum.cli.output import print_table

from .serve_speed import post, served
from .workload import reports

RADSUM = (sys.executable, "-m", "radsum")
API = "import radsum, sys; sum(1 for _ in radsum.summarize(sys.argv[1]))"
NORMAL = "The lungs are clear. Heart size is normal. No pneumothorax. Study {} is adequate."
REQUEST = 256


def write_reports(path: Path, pool: Sequence[str], count: int, words: int, every: int) -> None:
    choose = random.Random(0).choice
    with path.open("w") as file:
        for number in range(count):
            parts = [f"A nodule measures {number / 1000:.3f} cm."]  # No two reports are alike.
            while sum(len(part.split()) for part in parts) < words:
                parts.append(choose(pool))
            row = {
                "id": str(number),
                "findings": NORMAL.format(number) if number % every else " ".join(parts),
                "impression": f"Nodule {number}.",
            }
            print(json.dumps(row), file=file)


def measure(*command: object) -> str:
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert not status, f"{command} failed."
    return f"{time.perf_counter() - started:.2f} s, {usage.ru_maxrss / 1024:.0f} MiB"


def measure_server(path: Path) -> str:
    """Without its start, and with the memory that it holds at the end."""
    with served("radsum", "serve") as (url, process), path.open() as lines:
        seconds = 0.0
        while rows := list(map(json.loads, islice(lines, REQUEST))):
            seconds += post(url, [{"findings": row["findings"]} for row in rows])
        return f"{seconds:.2f} s, {process.memory_info().rss / 2**20:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 1000])
    parser.add_argument("--words", type=int, nargs="+", default=[30, 300])
    parser.add_argument("--abnormal-every", type=int, default=1, help="the others are normal")
    parser.add_argument("--only", nargs="+", help="commands, by their names in the table")
    options = parser.parse_args()
    pool = [report.findings for report in reports(options.pool)]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "reports.jsonl")
        for words, size in [(words, size) for words in options.words for size in options.sizes]:
            write_reports(path, pool, size, words, options.abnormal_every)
            commands = {
                "data convert": (*RADSUM, "data", "convert"),
                "data check": (*RADSUM, "data", "check"),
                "label": (*RADSUM, "label"),
                "evaluate --predictions": (*RADSUM, "evaluate", "--predictions", path),
                "evaluate": (*RADSUM, "evaluate"),
                "summarize": (*RADSUM, "summarize"),
                "radsum.summarize()": (sys.executable, "-c", API),
            }
            rows = [
                (name, measure_server(path) if name == "serve" else measure(*commands[name], path))
                for name in options.only or [*commands, "serve"]
            ]
            print_table(f"{size:,} reports of {words} words", ["Command", "Cost"], rows)
    if options.only:
        return
    others = (["--help"], ["models"], ["lineage"], ["audit"])
    print_table("", ["Command", "Cost"], [(each[0], measure(*RADSUM, *each)) for each in others])


if __name__ == "__main__":
    main()
