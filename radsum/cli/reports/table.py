"""Drafts as a CSV table, with the user's own columns, in which no cell can run as a formula."""

import csv
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from ...data.columns import plain_name
from ...storage.workspace import disk_errors

COLUMNS = ("id", "impression", "review", "control", "source", "error", "model_version")
# A spreadsheet that is set to part cells at semicolons starts one there, and after a line break.
_FORMULA = re.compile(r"^(?=\s*[-=+@\uff0d\uff1d\uff0b\uff20]|[\t\r])|(?<=[;\t\r\n])(?=[-=+@])")


class WriteRow(Protocol):
    def __call__(self, row: Mapping[str, Any], kept: Sequence[str]) -> None: ...


def as_text(cell: str) -> str:
    return _FORMULA.sub("'", cell)


@contextmanager
def draft_table(path: Path, kept_names: Sequence[str]) -> Iterator[WriteRow]:
    """The file appears whole or not at all, and only its owner can read it."""
    ours = set(map(plain_name, COLUMNS))
    theirs = [f"input_{name}" if plain_name(name) in ours else name for name in kept_names]
    with disk_errors(path):
        descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        # Excel takes a file without the byte order mark for its local code page.
        with os.fdopen(descriptor, "w", encoding="utf-8-sig", errors="replace", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_ALL)

            def write(row: Mapping[str, Any], kept: Sequence[str]) -> None:
                with disk_errors(path):
                    writer.writerow(map(as_text, [*_cells(row), *kept]))

            writer.writerow(map(as_text, [*COLUMNS, *theirs]))
            yield write
            with disk_errors(path):
                file.flush()
                Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


def _cells(row: Mapping[str, Any]) -> list[str]:
    shown = {
        "review": "\n".join(f"{item['reason']}: {item['text']}" for item in row.get("review", ())),
        "control": str(row.get("control", "")).lower(),
    }
    return [shown.get(name, str(row.get(name, ""))) for name in COLUMNS]
