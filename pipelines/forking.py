"""Starts each local task as a fork of the runner, so that libraries are imported only once.

A task still has a process of its own: it frees its memory, and its crash ends nothing else.
"""

import gc
import importlib
import multiprocessing
import os
import pkgutil
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from kfp.dsl.executor_main import executor_main

from .. import progress, steps
from ..failure import safe_error

_FOR_EVERY_TASK = (
    "mlflow.store.model_registry.sqlalchemy_store",
    "mlflow.store.tracking.sqlalchemy_store",
    "radsum.components.wire",
    "radsum.runs.lifecycle",
    *(module.name for module in pkgutil.iter_modules(steps.__path__, f"{steps.__name__}.")),
)
_FOR_TRAINING = ("radsum.training.launch", "radsum.training.export.models")


class ForkingLauncher:
    """Takes the place of kfp's `run_local_subprocess`."""

    def __init__(self) -> None:
        self._trains_on_cpu = multiprocessing.get_context("fork").Event()
        self._forking = threading.Lock()  # Or a fork could copy another lane's half-done import.

    def __call__(self, full_command: Sequence[str], env_vars: Mapping[str, str]) -> int:
        # The command is a shell script that saves the component's source and runs kfp's executor.
        _, _, _, source, *arguments = full_command
        with tempfile.TemporaryDirectory() as folder:
            module = Path(folder, "ephemeral_component.py")
            module.write_text(source)
            arguments = ["--component_module_path", str(module), *arguments]
            with self._forking:
                self._import_libraries()
                sys.stdout.flush()
                if not (task := os.fork()):
                    self._execute(arguments, env_vars)
            if exit_code := os.waitstatus_to_exitcode(os.waitpid(task, 0)[1]):
                progress.died(task)
            return exit_code

    def _import_libraries(self) -> None:
        gc.disable()  # Searching the libraries for garbage, as they load, takes seconds.
        for name in _FOR_EVERY_TASK + _FOR_TRAINING * self._trains_on_cpu.is_set():
            importlib.import_module(name)
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()

    def _execute(self, arguments: Sequence[str], variables: Mapping[str, str]) -> NoReturn:
        """Python's own exit would wait for the runner's threads, which the fork lacks."""
        exit_code = 1
        try:
            os.environ.update(variables, _KFP_RUNTIME="true")
            sys.argv[1:] = arguments
            executor_main()
            # A run that trains nothing never pays for torch, and CUDA does not survive a fork.
            if "torch" in sys.modules and not sys.modules["torch"].cuda.is_available():
                self._trains_on_cpu.set()
            exit_code = 0
        except Exception as error:
            print(safe_error(error), file=sys.stderr)
        finally:
            os._exit(exit_code)
