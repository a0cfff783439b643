"""What any registered version can be asked, and how one is opened."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

LOADER_FILE = "bundle.py"


class Text(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def findings(self) -> str: ...
    @property
    def background(self) -> str: ...


class Model(Protocol):
    sources: list[str]

    def route(self, reports: Sequence[Text]) -> list[str]:
        """Each report's source, or "unknown" where it is like none."""

    def summarize(self, reports: Sequence[Text]) -> list[dict[str, Any]]: ...

    def trace(self, reports: Sequence[Text], source: str | None = None) -> list[dict[str, Any]]:
        """As `summarize`, with each stage's text. `source` forces one summarizer."""


def load_bundle(folder: Path) -> Model:
    """Through the bundle's own loader, which knows where its release put the code."""
    path = folder / LOADER_FILE
    loader: dict[str, Any] = {"__name__": "radsum_bundle"}
    exec(compile(path.read_bytes(), path, "exec"), loader)
    model: Model = loader["load_bundle"](folder)
    return model
