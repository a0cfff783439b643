"""A full or read-only disk is named in plain words. Each test mounts a small one of its own."""

import ctypes
import os
import shutil
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from registry_kit import SETTINGS, exit_code, fork, patient, pipeline, radsum, step
from safetensors.numpy import save_file
from tokenizers import Tokenizer
from tokenizers.models import BPE

from radsum.errors import RadsumError
from radsum.failure import safe_error
from radsum.pipelines.local import run_locally
from radsum.runs.run import start_run
from radsum.storage.workspace import home_path

NEW_MOUNT_NAMESPACE, CANNOT_MOUNT = 0x20000, 77
FULL, READ_ONLY = "No space left on device", "read-only"


@pytest.fixture
def on_small_disk(embedded, tmp_path):
    """Runs a check in a child whose home has been moved to an 8 MiB disk that nobody else sees."""

    def run(check):
        home = home_path()

        def child():
            shutil.copytree(home, tmp_path / "copy")
            if (
                ctypes.CDLL(None).unshare(NEW_MOUNT_NAMESPACE)
                or subprocess.call(["mount", "--make-rprivate", "/"])
                or subprocess.call(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", home])
            ):
                os._exit(CANNOT_MOUNT)
            shutil.copytree(tmp_path / "copy", home, dirs_exist_ok=True)
            check(home)

        if (code := exit_code(fork(child))) == CANNOT_MOUNT:
            pytest.skip("needs the right to mount a file system")
        assert code == 0

    return run


def fill(folder):
    with suppress(OSError), (folder / "filler").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))


def make_read_only(folder):
    subprocess.check_call(["mount", "-o", "remount,ro", folder])


def assert_plain(error, folder, cause):
    message = str(safe_error(error))
    assert str(folder) in message, message
    assert cause.lower() in message.lower(), message
    assert "withheld" not in message


@pytest.mark.parametrize(("spoil", "cause"), [(fill, FULL), (make_read_only, READ_ONLY)])
def test_commands_that_write_name_the_home_and_the_others_work(
    on_small_disk, tmp_path, spoil, cause
):
    pipeline("one")
    reports = tmp_path / "reports.jsonl"
    reports.write_text('{"id": "1", "findings": "Clear."}\n')

    def check(home):
        spoil(home)
        for command in (
            ["hold", "--reason=Test."],
            ["exclude", "--patient", patient("a"), "--reason=Test."],
            ["summarize", reports, "--record"],
            ["summarize", reports, "--output", home / "drafts.csv"],
        ):
            assert_plain(radsum(*command).exception, home, cause)
        for work in (start_run, run_locally):
            with pytest.raises((RadsumError, OSError)) as raised:
                work(SETTINGS)
            assert_plain(raised.value, home, cause)
        for command in (
            ["models"],
            ["runs"],
            ["audit"],
            ["summarize", reports],
            ["backup", tmp_path / "backup.tar"],
        ):
            result = radsum(*command)
            assert result.exit_code == 0, (command, result.exception)

    on_small_disk(check)


def test_a_step_that_fills_the_disk_says_so_whichever_library_writes(on_small_disk, tmp_path):
    weights = np.zeros(1 << 22)
    (tmp_path / "big").mkdir()
    np.save(tmp_path / "big" / "weights", weights)

    def save_tokenizer(folder):
        fill(folder)
        Tokenizer(BPE()).save(str(folder / "tokenizer.json"))

    def check(home):
        run = start_run(SETTINGS)
        for write in (
            lambda folder: save_file({"weights": weights}, folder / "model.safetensors"),
            lambda folder: np.save(folder / "weights", weights),
            lambda folder: (folder / "weights").write_bytes(weights.tobytes()),
            lambda folder: shutil.copytree(tmp_path / "big", folder / "copy"),
            save_tokenizer,
        ):
            with pytest.raises(Exception) as raised:  # noqa: PT011
                step(run, "train", lambda step, write=write: write(step.scratch))
            assert_plain(raised.value, home, FULL)

    on_small_disk(check)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_a_full_standard_output_is_named():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [sys.executable, "-m", "radsum", "--version"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert result.stderr == f"Error: Can't write to standard output: {FULL}.\n"


def test_a_forbidden_file_is_named_only_in_the_store(tmp_path):
    ours, theirs = str(home_path() / "runs"), str(tmp_path / "Jane Doe.txt")
    assert ours in str(safe_error(PermissionError(13, "Permission denied", ours)))
    assert "Jane" not in str(safe_error(PermissionError(13, "Permission denied", theirs)))
