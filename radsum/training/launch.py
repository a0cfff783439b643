"""Runs a training: in this process for one device, else as one process a device."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import torch

from ..errors import RadsumError
from .batching.plan import devices_worth, training_size
from .batching.rows import Rows
from .loop import Record, Training, stop_requests
from .spec import FAILURE_FILE, METRICS_FILE, RESULT_FILE, SPEC_FILE, TRAIN_FILE, Fitted, TrainSpec
from .worker import FOLLOW_PARENT

_POLL_SECONDS = 0.2


def run_training(spec: TrainSpec, folder: Path, record: Record) -> Fitted:
    """Train on the rows in `folder`, and leave the model there."""
    settings, size = spec.objective.settings, training_size(spec, Rows(folder / TRAIN_FILE))
    processes = settings.processes or devices_worth(settings, size, torch.cuda.device_count())
    if processes == 1:
        return Training(spec, folder, record, distributed=False).run()

    (folder / SPEC_FILE).write_text(spec.model_dump_json())
    (folder / METRICS_FILE).write_text("")
    with ExitStack() as stack:
        stop = stack.enter_context(stop_requests())
        metrics = stack.enter_context((folder / METRICS_FILE).open())
        ranks = _start_ranks(folder, processes, stack)
        while True:
            codes = [rank.poll() for rank in ranks]
            for line in metrics.readlines():
                record(*json.loads(line))
            if any(codes):
                raise _failure(folder, codes)
            if None not in codes:
                return Fitted.model_validate_json((folder / RESULT_FILE).read_text())
            if stop.is_set():
                stop.clear()
                for rank in ranks:
                    rank.terminate()
            time.sleep(_POLL_SECONDS)


def _start_ranks(folder: Path, count: int, stack: ExitStack) -> list[subprocess.Popen[bytes]]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shared = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "WORLD_SIZE": str(count),
        "OMP_NUM_THREADS": str(max(1, torch.get_num_threads() // count)),
    }
    ranks = []
    for rank in map(str, range(count)):
        process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.worker", str(folder), FOLLOW_PARENT],
            env={**os.environ, **shared, "RANK": rank, "LOCAL_RANK": rank},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
        )
        ranks.append(stack.enter_context(process))
        stack.callback(process.kill)
    return ranks


def _failure(folder: Path, codes: Sequence[int | None]) -> RadsumError:
    """A killed rank is the cause of its peers' errors; else the first error is."""
    for rank, code in enumerate(codes):
        if code and code < 0:
            name = signal.Signals(-code).name
            return RadsumError(f"Training process {rank} was ended by {name}.")
    notes = sorted(folder.glob(FAILURE_FILE.format(rank="*")), key=lambda p: p.stat().st_mtime_ns)
    return RadsumError(notes[0].read_text() if notes else f"Training processes exited: {codes}.")
