"""What long work tells the person waiting for it. Never pass it patient text.

Events are drawn on stderr. The steps of a local run are other processes: they append their events
to the file that RADSUM_EVENTS names, and the run draws them.
"""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from .errors import RadsumError
from .schema import Frozen

EVENTS_VARIABLE = "RADSUM_EVENTS"
_REDRAW_SECONDS = 0.2
_LOG_SECONDS = 20
_BAR_WIDTH = 20


class Event(Frozen):
    kind: Literal["started", "ended", "progress", "message", "note", "failed", "died"]
    text: str
    share: float = 0.0
    exit_code: int = 0
    process: int = Field(default_factory=os.getpid)


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


@dataclass
class _Shown:
    """A process's work, as far as it has been drawn."""

    step: str
    started: float
    logged: float
    progress: Event | None = None

    def line(self, *, alone: bool) -> str:
        step = self.step and f"{self.step}: {clock(time.monotonic() - self.started)} "
        if not self.progress or self.progress.share >= 1:
            return step
        bar = ("#" * int(self.progress.share * _BAR_WIDTH)).ljust(_BAR_WIDTH, "-")
        return (
            f"{step}[{bar}] {self.progress.text}" if alone else f"{step}{self.progress.share:.0%}"
        )


class Display:
    """A terminal gets one live line under the finished steps; a log gets a line now and then."""

    def __init__(self) -> None:
        self._shown: dict[int, _Shown] = {}  # By process, since steps may run side by side.

    def show(self, event: Event) -> None:
        now = time.monotonic()
        shown = self._shown.setdefault(event.process, _Shown("", now, now))
        beside = any(each.step for each in self._shown.values() if each is not shown)
        prefix = f"  {shown.step}: " if beside and shown.step and event.kind != "note" else "  "
        if event.kind == "started":
            self._shown[event.process] = _Shown(event.text, now, now)
            if not sys.stderr.isatty():
                self._print(f"{event.text}: started")
        elif event.kind == "ended":
            del self._shown[event.process]
            self._print(event.text)
        elif event.kind == "failed":
            self._print(f"Error: {event.text}")
        elif event.kind in ("message", "note"):
            self._print(prefix + event.text if shown.step else event.text)
        elif sys.stderr.isatty():
            shown.progress = event
        elif now - shown.logged >= _LOG_SECONDS:
            shown.logged = now
            self._print(prefix + event.text)
        self.redraw()

    def redraw(self) -> None:
        if sys.stderr.isatty():
            active = [each for each in self._shown.values() if each.line(alone=True)]
            line = " | ".join(each.line(alone=len(active) == 1) for each in active)
            width = shutil.get_terminal_size().columns - 1
            # The cursor goes back to the start, so whatever is printed next replaces the line.
            print(f"\x1b[K{line[:width]}", end="\r", file=sys.stderr, flush=True)

    def clear(self) -> None:
        self._shown.clear()
        self.redraw()

    def _print(self, line: str) -> None:
        print(f"\x1b[K{line}" if sys.stderr.isatty() else line, file=sys.stderr, flush=True)


display = Display()


def _emit(event: Event) -> None:
    if path := os.environ.get(EVENTS_VARIABLE):
        with Path(path).open("a", encoding="utf-8") as events:
            events.write(event.model_dump_json() + "\n")
    else:
        display.show(event)


def say(message: str) -> None:
    _emit(Event(kind="message", text=message))


def note(message: str) -> None:
    """A message that the run's summary repeats."""
    _emit(Event(kind="note", text=message))


def fail(error: RadsumError) -> None:
    """Tell the run why a step's process is about to end."""
    _emit(Event(kind="failed", text=str(error), exit_code=error.exit_code))


def died(process: int) -> None:
    """Tell the run that a task's process has ended badly, whether or not it could say why."""
    _emit(Event(kind="died", text="", process=process))


@dataclass
class StepStatus:
    reused: bool = False


@contextmanager
def step(name: str) -> Iterator[StepStatus]:
    """Show one step of a run. Set `reused` on what it yields if there was nothing to do."""
    started, status, outcome = time.monotonic(), StepStatus(), "failed after"
    _emit(Event(kind="started", text=name))
    try:
        yield status
        outcome = "done in"
    finally:
        ending = "reused" if status.reused else f"{outcome} {clock(time.monotonic() - started)}"
        _emit(Event(kind="ended", text=f"{name}: {ending}"))


class Progress:
    """Counts towards a total, and estimates the time left from the pace so far."""

    def __init__(self, label: str, total: int) -> None:
        self._label, self._total, self._done = label, total, 0
        self._started = self._shown = time.monotonic()

    def advance(self, amount: int = 1, note: str = "") -> None:
        self._done += amount
        now = time.monotonic()
        if not self._done or (self._done < self._total and now - self._shown < _REDRAW_SECONDS):
            return
        self._shown = now
        share = self._done / max(self._total, self._done)
        left = (now - self._started) * (1 - share) / share
        text = f"{self._label} {self._done}/{self._total}, {clock(left)} left"
        _emit(Event(kind="progress", text=f"{text}, {note}" if note else text, share=share))
