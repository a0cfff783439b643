"""Loads a bundle with the code that it carries. A copy lies in every bundle: stdlib only."""

import hashlib
import importlib
import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from typing import Any

CODE_FOLDER = "code"
PACKAGE_PREFIX = "radsum_carried_"  # Of every release: `unload_bundles` finds the code by it.


class _SourceOnlyLoader(importlib.machinery.SourceFileLoader):
    def set_data(self, path: str, data: Any, *, _mode: int = 0o666) -> None:
        """Cached bytecode would change the bundle's digest."""


def load_bundle(folder: Path | str) -> Any:
    folder = Path(folder).resolve()
    code = folder / CODE_FOLDER
    package = PACKAGE_PREFIX + hashlib.sha256(bytes(code)).hexdigest()[:16]
    if package not in sys.modules:
        for directory in {code, *(file.parent for file in code.rglob("*.py"))}:
            sys.path_importer_cache[str(directory)] = importlib.machinery.FileFinder(
                str(directory), (_SourceOnlyLoader, [".py"])
            )
        spec = importlib.machinery.ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(code)]
        sys.modules[package] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{package}.inference.model").Ensemble(folder)
