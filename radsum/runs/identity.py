"""The part of a step's identity that is its code: whatever its module imports."""

import ast
from collections.abc import Iterator, Sequence
from importlib.util import resolve_name
from pathlib import Path

from ..registry.records import PACKAGE
from ..storage.digests import file_digest, json_digest

# These only store, report or choose a step's work, so a change in them must not repeat a training.
_BOOKKEEPING = (
    *("radsum.registry", "radsum.storage", "radsum.progress"),
    *("radsum.runs.run", "radsum.runs.preview", "radsum.runs.parts.warm_start"),
)


def code_digest(modules: Sequence[str]) -> str:
    return json_digest({name: file_digest(PACKAGE / name) for name in imported_files(modules)})


def imported_files(modules: Sequence[str]) -> list[str]:
    """The source of these modules and of all that they import, with the data files beside it."""
    waiting, sources = list(modules), set[Path]()
    while waiting:
        name = waiting.pop()
        source = PACKAGE.joinpath(*name.split(".")[1:]).with_suffix(".py")
        skipped = any(f"{name}.".startswith(f"{prefix}.") for prefix in _BOOKKEEPING)
        if source not in sources and source.is_file() and not skipped:
            sources.add(source)
            waiting += _imports(name, source)
    folders = {source.parent for source in sources}
    data = {file for folder in folders for file in folder.glob("*.*") if file.suffix != ".py"}
    return sorted(file.relative_to(PACKAGE).as_posix() for file in sources | data)


def _imports(name: str, source: Path) -> Iterator[str]:
    """Those inside functions too. radsum imports its own modules only relatively."""
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            parent = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
            yield parent
            yield from (f"{parent}.{alias.name}" for alias in node.names)
