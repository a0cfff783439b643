"""What is stored beside every model: where it came from, and what its files must be."""

import importlib.metadata
import json
import os
import subprocess
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import ValidationError

from ..data.dataset import Dataset, Split
from ..errors import RadsumError
from ..schema import Frozen
from .actor import Actor
from .refs import Check, ModelRef

PACKAGE = Path(__file__).parents[1]
_LIBRARIES = (
    "radsum",
    "torch",
    "transformers",
    "ctranslate2",
    "onnxruntime",
    "deepspeed",
    "mlflow",
)

F = TypeVar("F", bound=Frozen)


class Origin(Frozen):
    """The step that made a model."""

    pipeline_run: str
    step_run: str
    step: str
    identity: str
    seed: int
    settings: dict[str, Any]
    inputs: dict[str, str]
    code: str
    commit: str | None
    image: str | None
    libraries: dict[str, str]


class DateRange(Frozen):
    """Of a split's reports. It has no ends if none of them has a date."""

    first: date | None
    last: date | None
    undated: int

    def __str__(self) -> str:
        if not self.first:
            return "no dates"
        return f"{self.first} to {self.last}" + f", and {self.undated:,} undated" * bool(
            self.undated
        )


class Record(Frozen):
    format: Literal[1] = 1
    name: str
    digest: str
    files: dict[str, str]  # The digest of each file in the model's folder.
    wrapper: dict[str, str] = {}  # noqa: RUF012  The same for the pyfunc around an ensemble.
    origin: Origin
    made_by: Actor | None = None  # Who ran that step. Not recorded up to 0.3.0.
    trained_on: tuple[Split, ...] = ()
    corpus: tuple[Split, ...] = ()
    parents: tuple[ModelRef, ...] = ()  # An ensemble's are its parts.
    checks: tuple[Check, ...] = ()
    facts: dict[str, str] = {}  # noqa: RUF012
    dataset: Dataset | None = None
    dates: dict[str, DateRange] = {}  # noqa: RUF012  By the digest of each split of reports.

    @property
    def source_splits(self) -> dict[tuple[str, str], Split]:
        """An ensemble's splits, by source and name."""
        return {
            (source, name): split
            for source, each in (self.dataset.sources if self.dataset else {}).items()
            for name, split in (
                ("training", each.train),
                ("validation", each.validation),
                ("test", each.test),
            )
        }

    @property
    def tested_on(self) -> list[Split]:
        return [each.test for each in self.dataset.sources.values()] if self.dataset else []


def parse(kind: type[F], content: bytes, what: str) -> F:
    """Read a stored record, telling damage from a newer radsum's format."""
    try:
        return kind.model_validate_json(content)
    except ValidationError as error:
        if any(each["loc"] == ("format",) for each in error.errors()):
            raise RadsumError(f"{what} has a newer format: upgrade radsum.") from None
        raise RadsumError(f"{what} is damaged.") from None


def library_versions(names: tuple[str, ...] = _LIBRARIES) -> dict[str, str]:
    versions = {}
    for name in names:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def image() -> str | None:
    return os.environ.get("RADSUM_IMAGE") or None


def commit() -> str | None:
    """The commit that radsum runs from, in a checkout or installed from a git URL."""
    if (PACKAGE.parent / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "-C", str(PACKAGE), "rev-parse", "HEAD"]
            return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    with suppress(importlib.metadata.PackageNotFoundError, KeyError):
        source = importlib.metadata.distribution("radsum").read_text("direct_url.json")
        return str(json.loads(source or "{}")["vcs_info"]["commit_id"])
    return None
