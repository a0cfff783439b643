"""The process in which kfp runs the DAG: `python -m radsum.pipelines.runner FOLDER SETTINGS`.

It leads a process group with the steps in it, so that all can be stopped at once.
"""

import os
import shutil
import signal
import sys
import threading

import kfp.local
from kfp.local import subprocess_task_handler

from ..inference.backends.runtime import cores
from .dag import build_pipeline
from .forking import ForkingLauncher
from .lanes import open_lanes


def _end_with_parent() -> None:
    """The parent holds the other end of stdin, which closes however the parent dies."""
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGTERM)


def main(folder: str, settings: str) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # kfp's own also rewrites "python3" in a step's arguments, and no interpreter is started.
    subprocess_task_handler.replace_python_executable = lambda command, python: command
    subprocess_task_handler.run_local_subprocess = ForkingLauncher()
    kfp.local.init(kfp.local.SubprocessRunner(use_venv=False), pipeline_root=folder)
    # A training on a GPU sizes its microbatches by all the memory that is free there.
    if cores() > 1 and not shutil.which("nvidia-smi"):
        open_lanes()
    # One large training is all that fits.
    build_pipeline(parallelism=1)(settings=settings)


if __name__ == "__main__":
    main(*sys.argv[1:])
