"""Runs the DAG on this machine: starts kfp's runner, shows the steps, and stops them cleanly."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..components.wire import encode
from ..data.dataset import Dataset
from ..errors import InputError, RadsumError
from ..progress import EVENTS_VARIABLE, Event, display, say
from ..registry.artifacts import scratch_folder
from ..registry.tracking.machine import OWNER_VARIABLE
from ..runs.config.settings import RunSettings
from ..runs.result import RunResult
from ..runs.run import Run, finish_run
from ..storage.workspace import check_writable, home_folder

_EVENTS_FILE = "events.jsonl"
_LOG_FILE = "kfp.log"
_POLL_SECONDS = 0.1
_QUIET_MILLISECONDS = 2_000
_GRACE_MILLISECONDS = 60_000


class KilledStepError(RadsumError):
    def __init__(self, step: str, advice: str) -> None:
        super().__init__(f"The step {step} was killed or crashed. {advice}")
        self.step = step


def run_locally(settings: RunSettings) -> RunResult:
    """kfp's files and log go to a new folder under RADSUM_HOME/runs."""
    folder = home_folder("runs") / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    folder.mkdir()
    check_writable(folder)
    try:
        with _runner(settings, folder) as runner:
            notes = _follow(runner, folder)
    except (RadsumError, KeyboardInterrupt) as error:
        display.clear()
        if run := _output(folder, "start"):
            killed = error.step if isinstance(error, KilledStepError) else None
            finish_run(Run.model_validate(run), str(error) or "Interrupted.", killed)
        raise
    return RunResult(
        run_id=Run.model_validate(_output(folder, "start")).id,
        retrain_reason=Dataset.model_validate(_output(folder, "prepare")).retrain_reason,
        evaluation=_output(folder, "evaluate"),
        outcome=_output(folder, "promote"),
        notes=notes,
    )


@contextmanager
def _runner(settings: RunSettings, folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    events = folder / _EVENTS_FILE
    events.touch()
    with (
        tempfile.TemporaryDirectory(prefix="radsum-") as scratch,
        scratch_folder() as owner,
        (folder / _LOG_FILE).open("wb") as log,
        subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.runner", folder, encode(settings)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
            env=os.environ
            | {
                EVENTS_VARIABLE: str(events),
                OWNER_VARIABLE: str(owner),  # So that `radsum runs` can tell a killed run.
                "TMPDIR": scratch,  # So that even a killed step leaves nothing behind.
                "PYTHONSAFEPATH": "1",  # Files in the user's folder must not shadow modules.
                "PYTHONUNBUFFERED": "1",
            },
        ) as runner,
    ):
        try:
            yield runner
        finally:
            _stop(runner)


def _follow(runner: subprocess.Popen[bytes], folder: Path) -> tuple[str, ...]:
    """Gives the steps' notes. It stops at the first failure, where kfp would go on."""
    running: dict[int, str] = {}  # Each step, by its process.
    notes, dead = [], None
    for event in _events(runner, folder / _EVENTS_FILE):
        if event.kind == "failed":
            kind = InputError if event.exit_code == InputError.exit_code else RadsumError
            raise kind(event.text)
        if event.kind == "died":
            dead = event.process
            break
        if event.kind == "started":
            running[event.process] = event.text
        elif event.kind == "ended":
            del running[event.process]
        if event.kind == "note":
            notes.append(event.text)
        else:
            display.show(event)
    if not (dead or runner.returncode):
        return tuple(notes)
    check_writable(folder)  # On a full disk a step can't even say why it stopped.
    log = f"The log is {folder / _LOG_FILE}."
    if step := running.get(dead) if dead else " or ".join(running.values()):
        raise KilledStepError(step, f"If memory ran out, lower its microbatch_tokens. {log}")
    raise RadsumError(f"The pipeline failed between steps. {log}")


def _events(runner: subprocess.Popen[bytes], path: Path) -> Iterator[Event]:
    unfinished = b""
    with path.open("rb") as file:
        while True:
            ended = runner.poll() is not None
            *lines, unfinished = (unfinished + file.read()).split(b"\n")
            yield from map(Event.model_validate_json, lines)
            if ended:
                return
            display.redraw()
            time.sleep(_POLL_SECONDS)


def _stop(runner: subprocess.Popen[bytes]) -> None:
    """The runner goes first, so that it starts nothing more. A training gets time to save."""
    assert runner.stdin
    runner.kill()
    # The steps inherit the runner's stdin, so the pipe breaks when the last of them has ended.
    ended = select.poll()
    ended.register(runner.stdin, select.POLLERR)
    try:
        os.killpg(runner.pid, signal.SIGTERM)
        if not ended.poll(_QUIET_MILLISECONDS):
            display.clear()
            say("Waiting for the step to save its work. Ctrl-C ends it now.")
            ended.poll(_GRACE_MILLISECONDS)
    except ProcessLookupError:
        pass
    finally:
        with suppress(ProcessLookupError):
            os.killpg(runner.pid, signal.SIGKILL)


def _output(folder: Path, task: str) -> Any:
    """A task's result, from kfp's files: a pipeline can't return one from an exit handler."""
    for path in folder.glob(f"**/{task}/executor_output.json"):
        return json.loads(json.loads(path.read_bytes())["parameterValues"]["Output"])
    return None
