"""What any registered version can be asked, and how one is loaded and unloaded."""

import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from .loader import PACKAGE_PREFIX

LOADER_FILE = "bundle.py"


class Text(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def findings(self) -> str: ...
    @property
    def background(self) -> str: ...
    @property
    def addendum(self) -> str: ...
    @property
    def modality(self) -> str: ...
    @property
    def body_part(self) -> str: ...


class BundledModel(Protocol):
    """The server calls one of these from two threads at once."""

    sources: list[str]

    def route(self, reports: Sequence[Text]) -> list[str]:
        """Each report's source, or "unknown" where it is like none."""

    def summarize(self, reports: Sequence[Text]) -> list[dict[str, Any]]: ...

    def trace(self, reports: Sequence[Text], source: str | None = None) -> list[dict[str, Any]]:
        """As `summarize`, with each stage's text. `source` forces one summarizer."""


def load_bundle(folder: Path) -> BundledModel:
    """Through the bundle's own loader, which knows where its release put the code."""
    path = folder / LOADER_FILE
    loader: dict[str, Any] = {"__name__": "radsum_bundle"}
    exec(compile(path.read_bytes(), path, "exec"), loader)
    model: BundledModel = loader["load_bundle"](folder)
    return model


def unload_bundles(under: Path) -> None:
    """Free the code of the bundles that were loaded from a folder, and the text in its caches.

    Nothing may still use them. This works for a bundle of any release.
    """
    under = under.resolve()
    carried = {n: m for n, m in sys.modules.copy().items() if n.startswith(PACKAGE_PREFIX)}
    packages = tuple(
        name
        for name, module in carried.items()
        if "." not in name and Path(module.__path__[0]).is_relative_to(under)
    )
    for name in carried:
        if name.startswith(packages):
            # The caches of `typing` keep some of its classes, which would keep all of a module.
            vars(sys.modules.pop(name)).clear()
    for path in list(sys.path_importer_cache):
        if Path(path).is_relative_to(under):
            del sys.path_importer_cache[path]
    gc.collect()
