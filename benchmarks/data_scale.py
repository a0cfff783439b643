"""Time and memory to read, validate, split and store synthetic reports, each size in a new process.

python -m benchmarks.data_scale 100000 1000000
"""

import argparse
import csv
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

from radsum.data.locations import files_digest, list_files
from radsum.data.sample.reports import sample_reports
from radsum.data.settings import DataSettings
from radsum.data.snapshot import take_snapshot
from radsum.storage.workspace import FolderWorkspace


def write_reports(path: Path, count: int) -> None:
    """Three reports a patient, each with a date, and one in a hundred without an impression."""
    pool = sample_reports("narrative", 5000)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(("id", "patient_id", "date", "findings", "background", "impression"))
        for n in range(count):
            report = pool[n % len(pool)]
            impression = report.impression if n % 100 else ""
            day = f"2024-{n % 12 + 1:02}-{n % 28 + 1:02}"
            row = (f"{n:09}", f"{n // 3:08}", day, report.findings, report.background, impression)
            table.writerow(row)


def measure(path: Path, count: int) -> None:
    started, cpu_started = time.monotonic(), time.process_time()
    files = list_files(str(path))
    files_digest(files)
    with take_snapshot(DataSettings(sources={"site": str(path)}), {str(path): files}) as snapshot:
        splits = snapshot.store(FolderWorkspace(path.parent / "workspace"), path.parent)["site"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{count:,} reports: {time.process_time() - cpu_started:.1f} CPU s, "
        f"{time.monotonic() - started:.1f} s, peak {peak:,.0f} MiB; "
        f"{splits.train.count:,} train, {splits.validation.count:,} validation, "
        f"{splits.test.count:,} test, {sum(splits.set_aside.values()):,} set aside"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=int, nargs="+")
    for count in parser.parse_args().counts:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "reports.csv")
            write_reports(path, count)
            process = multiprocessing.get_context("spawn").Process(
                target=measure, args=(path, count)
            )
            process.start()
            process.join()


if __name__ == "__main__":
    main()
