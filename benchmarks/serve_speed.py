"""Times the champion through `radsum summarize`, `radsum serve` and `mlflow models serve`.

Then times short reports beside the largest legal requests, and SIGTERM under that load.

python -m benchmarks.serve_speed REPORTS [--only-load]
"""

import argparse
import itertools
import json
import os
import random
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

from radsum.data.limits import MAX_REPORT_CHARACTERS
from radsum.registry.store import Store
from radsum.server.limits import MAX_BODY_BYTES, MAX_REPORTS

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
        with suppress(psutil.NoSuchProcess):
            for child in process.children(recursive=True):
                child.kill()
            process.terminate()
        process.wait()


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


def latency(url: str, records: Sequence[Record]) -> str:
    seconds = statistics.quantiles([post(url, [one]) for one in records[:SINGLES]], n=20)
    return f"p50 {seconds[9] * 1000:.0f} ms, p95 {seconds[18] * 1000:.0f} ms"


def largest_request(records: Sequence[Record], count: int, seed: int) -> list[Record]:
    """`count` reports that fill a body. Their sentences are numbered, so that no cache helps."""
    size = min(MAX_REPORT_CHARACTERS, MAX_BODY_BYTES // count - 100)
    pool = [each for record in records for each in record["findings"].split(". ")]
    plain = [each.rstrip(".") for each in pool if json.dumps(each)[1:-1] == each]
    choose, numbers, reports = random.Random(seed).choice, itertools.count(seed * 10**6), []
    for _ in range(count):
        findings = ""
        while len(findings) < size:
            findings += f"{choose(plain)} on image {next(numbers)}. "
        reports.append({"findings": findings[:size]})
    return reports


def send_until_stopped(url: str, records: Sequence[Record], count: int) -> None:
    for seed in itertools.count():
        post(url, largest_request(records, count, seed))


def beside_the_largest(records: Sequence[Record], count: int) -> None:
    with ThreadPoolExecutor(1) as client, served("radsum", "serve") as (url, process):
        alone = latency(url, records[1::2])  # Not the same reports, which would then be cached.
        large = client.submit(send_until_stopped, url, records, count)
        while f"radsum_pending_reports {count}.0" not in requests.get(f"{url}/metrics").text:
            assert not large.done(), large.exception()
            time.sleep(0.1)
        short = latency(url, records[::2])
        assert not large.done(), large.exception()
        memory, started = process.memory_info().rss / 2**20, time.perf_counter()
        process.terminate()
        process.wait()
        print(
            f"beside requests of {count} reports in 4 MiB: {short} (alone: {alone}); "
            f"{memory:.0f} MiB; SIGTERM took {time.perf_counter() - started:.1f} s"
        )


def compare_interfaces(path: str, records: Sequence[Record]) -> None:
    started = time.perf_counter()
    subprocess.run([BIN / "radsum", "summarize", path], check=True, stdout=subprocess.DEVNULL)
    print(f"radsum summarize: {len(records) / (time.perf_counter() - started):.1f} reports/s")

    model = ("-m", "models:/radsum-ensemble@champion", "--env-manager=local", "--host=127.0.0.1")
    for command in (("radsum", "serve"), ("mlflow", "models", "serve", *model)):
        with served(*command) as (url, _):
            post(url, records[:8])
            print(
                f"{' '.join(command[:3])}: {latency(url, records)}; with {CLIENTS} clients, "
                f"{throughput(url, records, 32):.1f} reports/s at 32 a request "
                f"and {throughput(url, records, 1):.1f} at 1"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports")
    parser.add_argument("--only-load", action="store_true", help="skip the three interfaces")
    options = parser.parse_args()
    converted = subprocess.check_output([BIN / "radsum", "data", "convert", options.reports])
    records = [
        {name: row[name] for name in ("id", "findings", "background")}
        for row in map(json.loads, converted.splitlines())
    ]
    if not options.only_load:
        compare_interfaces(options.reports, records)
    for count in (MAX_BODY_BYTES // MAX_REPORT_CHARACTERS, MAX_REPORTS):
        beside_the_largest(records, count)


if __name__ == "__main__":
    main()
