"""What a check reports."""

from collections.abc import Callable
from typing import Literal

from ....errors import RadsumError
from ....failure import safe_error
from ....schema import Frozen

# Says what it saw, or raises an error that says what to fix.
Probe = Callable[[], str]


class NotTriedError(RadsumError):
    """This machine can't tell whether a run would work."""


class CheckResult(Frozen):
    check: str
    result: Literal["ok", "failed", "not tried"]
    detail: str


def outcome_of(check: str, probe: Probe) -> CheckResult:
    try:
        return CheckResult(check=check, result="ok", detail=probe())
    except NotTriedError as error:
        return CheckResult(check=check, result="not tried", detail=str(error))
    except Exception as error:
        detail = " ".join(str(safe_error(error)).splitlines())
        return CheckResult(check=check, result="failed", detail=detail)
