"""What a step gives when it is only asked what it would do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

from ..registry.refs import ModelRef

DRY_RUN = "dry-run"  # The id of a run that MLflow never hears of.
PENDING = "pending"  # The digest of a part that has yet to be trained.


@dataclass(frozen=True)
class Previewed:
    step: str
    action: Literal["run", "reuse", "skip"]
    why: str
    seconds: int = 0


class WorkNeeded(Exception):  # noqa: N818
    """Ends a preview at a step that has no finished result."""

    def __init__(self, step: str, why: str) -> None:
        super().__init__(step)
        self.step, self.why = step, why
        self.data: Callable[[], Any] | None = None  # A training's.
        self.parent: ModelRef | None = None  # A warm start's.


@contextmanager
def describing(data: Callable[[], Any], parent: ModelRef | None = None) -> Iterator[None]:
    """Tells a preview what the training inside would read, and start from."""
    try:
        yield
    except WorkNeeded as needed:
        needed.data, needed.parent = data, parent
        raise


_seen: ContextVar[list[Previewed]] = ContextVar("previewed")


@contextmanager
def previewed() -> Iterator[list[Previewed]]:
    """Collects the steps that have nothing to do."""
    token = _seen.set([])
    try:
        yield _seen.get()
    finally:
        _seen.reset(token)


def add_previewed(step: Previewed) -> None:
    _seen.get([]).append(step)
