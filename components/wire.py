"""Components pass small references as JSON strings. This calls a step with them."""

import atexit
import gc
import signal
from collections.abc import Callable
from typing import get_type_hints

from pydantic import TypeAdapter
from pydantic_core import to_json

from .. import progress
from ..errors import RadsumError
from ..failure import safe_error


def encode(value: object) -> str:
    # Kubeflow takes "{{$...}}" for a placeholder wherever it stands.
    return to_json(value).decode().replace("{{$", r"{{\u0024")


def call(step: Callable[..., object], **encoded: str) -> str:
    """Decode each argument as the step's signature says, and encode what it returns.

    A failure ends the process without a traceback, which could quote a report.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that cleanups run.
    atexit.register(gc.freeze)  # Collecting MLflow's modules at exit slows every step.
    types = get_type_hints(step)
    arguments = {}
    try:
        for name, text in encoded.items():
            arguments[name] = TypeAdapter(types[name]).validate_json(text)
        return encode(step(**arguments))
    except KeyboardInterrupt:
        failure = RadsumError("Interrupted.")
    except Exception as error:
        failure = safe_error(error)
    try:
        if "run" in arguments:
            from ..steps.run import finish_run

            finish_run(arguments["run"], str(failure))
    finally:
        progress.fail(failure)
        raise SystemExit(failure.exit_code)
