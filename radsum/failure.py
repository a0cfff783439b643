"""Turns any exception into one that is safe to show: a library's message may quote a report."""

import os
import traceback
from pathlib import Path

from .errors import RadsumError

_PACKAGE = Path(__file__).parent


def safe_error(error: BaseException) -> RadsumError:
    """Our own errors as they are; of any other, only its type and where it was raised."""
    if isinstance(error, RadsumError):
        return error
    cause = type(error).__name__
    if isinstance(error, OSError) and isinstance(error.errno, int):
        cause += f" ({os.strerror(error.errno)})"
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(_PACKAGE)]
    places = dict.fromkeys(map(_place, frames[-1:] + ours[:-4:-1]))
    return RadsumError(
        f"{cause} at {', called from '.join(places)}. "
        "Its message is withheld, because it may quote a report."
    )


def _place(frame: traceback.FrameSummary) -> str:
    return f"{Path(*Path(frame.filename).parts[-2:])}:{frame.lineno} in {frame.name}"
