"""Loads a bundle with the code that it carries. A copy lies in every bundle: stdlib only."""

import hashlib
import importlib
import importlib.machinery
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

CODE_FOLDER = "code"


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


class _SourceOnlyLoader(importlib.machinery.SourceFileLoader):
    def set_data(self, path: str, data: Any, *, _mode: int = 0o666) -> None:
        """Cached bytecode would change the bundle's digest."""


def load_bundle(folder: Path | str) -> Model:
    folder = Path(folder).resolve()
    code = folder / CODE_FOLDER
    package = f"radsum_carried_{hashlib.sha256(bytes(code)).hexdigest()[:16]}"
    if package not in sys.modules:
        for directory in {code, *(file.parent for file in code.rglob("*.py"))}:
            sys.path_importer_cache[str(directory)] = importlib.machinery.FileFinder(
                str(directory), (_SourceOnlyLoader, [".py"])
            )
        spec = importlib.machinery.ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(code)]
        sys.modules[package] = importlib.util.module_from_spec(spec)
    model: Model = importlib.import_module(f"{package}.ensemble.model").Ensemble(folder)
    return model
