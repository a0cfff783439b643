"""Times the champion through `radsum summarize`, `radsum serve` and `mlflow models serve`.

python -m benchmarks.serve_speed REPORTS
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests

from radsum.registry.store import Store

BIN = Path(sys.executable).parent
CLIENTS = 16
SINGLES = 100

Record = dict[str, str]


@contextmanager
def served(*command: str) -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    env = {"MLFLOW_TRACKING_URI": Store.open().uri, "PATH": f"{BIN}:{os.environ['PATH']}"}
    process = psutil.Popen(
        [*command, f"--port={port}"], env=os.environ | env, stdout=subprocess.DEVNULL
    )
    try:
        while process.poll() is None:
            with suppress(requests.ConnectionError):
                if requests.get(f"{url}/ping").ok:
                    break
            time.sleep(0.2)
        yield url, process
    finally:
        for each in (*process.children(recursive=True), process):
            each.kill()


def post(url: str, records: Sequence[Record]) -> float:
    started = time.perf_counter()
    requests.post(f"{url}/invocations", json={"dataframe_records": records}).raise_for_status()
    return time.perf_counter() - started


def throughput(url: str, records: Sequence[Record], size: int) -> float:
    bodies = [records[start : start + size] for start in range(0, len(records), size)]
    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(lambda body: post(url, body), bodies))
    return len(records) / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports")
    path = parser.parse_args().reports
    converted = subprocess.check_output([BIN / "radsum", "data", "convert", path])
    records = [
        {name: row[name] for name in ("id", "findings", "background")}
        for row in map(json.loads, converted.splitlines())
    ]
    started = time.perf_counter()
    subprocess.run([BIN / "radsum", "summarize", path], check=True, stdout=subprocess.DEVNULL)
    print(f"radsum summarize: {len(records) / (time.perf_counter() - started):.1f} reports/s")

    model = ("-m", "models:/radsum-ensemble@champion", "--env-manager=local", "--host=127.0.0.1")
    for command in (("radsum", "serve"), ("mlflow", "models", "serve", *model)):
        with served(*command) as (url, _):
            post(url, records[:8])
            seconds = statistics.quantiles([post(url, [one]) for one in records[:SINGLES]], n=20)
            print(
                f"{' '.join(command[:3])}: p50 {seconds[9] * 1000:.0f} ms, "
                f"p95 {seconds[18] * 1000:.0f} ms; with {CLIENTS} clients, "
                f"{throughput(url, records, 32):.1f} reports/s at 32 a request "
                f"and {throughput(url, records, 1):.1f} at 1"
            )


if __name__ == "__main__":
    main()
