import errno
import sys

import pytest
from sites import MARKER

from radsum import progress
from radsum.errors import InputError
from radsum.failure import safe_error


@pytest.fixture
def now(monkeypatch):
    seconds = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: seconds[0])
    monkeypatch.setattr(progress, "display", progress.Display())
    return seconds


def train_for_a_minute(now):
    with progress.step("train"):
        counter = progress.Progress("batch", 60)
        for _ in range(60):
            now[0] += 1
            counter.advance(note="loss 1.5")


def test_a_log_gets_a_few_plain_lines_with_the_time_left(now, capsys):
    train_for_a_minute(now)
    with progress.step("router") as status:
        status.reused = True
    assert capsys.readouterr().err.splitlines() == [
        "train: started",
        "  batch 20/60, 0:40 left, loss 1.5",
        "  batch 40/60, 0:20 left, loss 1.5",
        "  batch 60/60, 0:00 left, loss 1.5",
        "train: done in 1:00",
        "router: started",
        "router: reused",
    ]


def test_a_terminal_gets_one_live_line(now, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "100")
    train_for_a_minute(now)
    shown = capsys.readouterr().err
    assert "train: 0:30 [##########----------] batch 30/60, 0:30 left, loss 1.5\r" in shown
    assert shown.count("\n") == 1


def test_steps_side_by_side_are_told_apart(now, capsys, monkeypatch):
    def show(process, kind, text, share=0.0):
        progress.display.show(progress.Event(kind=kind, text=text, share=share, process=process))

    show(1, "started", "reader")
    now[0] += 30
    show(2, "started", "writer")
    show(1, "progress", "step 1/4", 0.25)
    assert capsys.readouterr().err.endswith("writer: started\n  reader: step 1/4\n")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    show(1, "progress", "step 2/4", 0.5)
    show(2, "progress", "step 1/10", 0.1)
    assert capsys.readouterr().err.endswith("reader: 0:30 50% | writer: 0:00 10%\r")
    show(1, "ended", "reader: done in 0:30")
    assert capsys.readouterr().err.endswith("writer: 0:00 [##------------------] step 1/10\r")


def test_a_librarys_error_gives_its_type_and_place_but_not_its_message():
    with pytest.raises(ValueError, match=MARKER) as caught:
        int(MARKER)
    message = str(safe_error(caught.value))
    assert message.startswith("ValueError at pipeline/test_progress.py:")
    assert MARKER not in message


def test_a_system_error_gives_its_cause_but_not_its_file():
    message = str(safe_error(OSError(errno.ENOSPC, MARKER, f"{MARKER}.txt")))
    assert "No space left on device" in message
    assert MARKER not in message


def test_our_own_errors_keep_their_message_and_exit_code():
    error = InputError("a.csv, line 3: no findings")
    assert safe_error(error) is error
