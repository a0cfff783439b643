"""Components pass small references as JSON strings. This calls a step with them."""

import atexit
import gc
import signal
from collections.abc import Callable
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from .. import progress
from ..errors import InputError, RadsumError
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
            arguments[name] = _decode(name, types[name], text)
        return encode(step(**arguments))
    except KeyboardInterrupt:
        failure = RadsumError("Interrupted.")
    except Exception as error:
        failure = safe_error(error)
    try:
        if "run" in arguments:
            from ..runs.lifecycle import step_failed

            step_failed(arguments["run"], step.__name__, failure)
    finally:
        progress.fail(failure)
        raise SystemExit(failure.exit_code)


def _decode(name: str, kind: Any, text: str) -> Any:
    try:
        return TypeAdapter(kind).validate_json(text)
    except ValidationError:
        raise InputError(f"The input `{name}` is not the JSON that this step takes.") from None
