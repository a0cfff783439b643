"""Reads labelled sentences: the bundled, model-labelled ones, and a team's own."""

import csv
import io
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from ...data.locations import list_files
from ...errors import InputError

Label = Literal["none", "normal", "minor", "significant", "urgent", "limited", "unreadable"]
LABELS: tuple[Label, ...] = get_args(Label)

_HELD_OUT_EVERY = 16
_MOST_BYTES = 20_000_000


@dataclass(frozen=True, slots=True, repr=False)
class Example:
    sentence: str
    label: Label
    line: str = ""  # How an impression would word it.


def bundled_examples() -> tuple[list[Example], list[Example]]:
    """Those to train on, and those held out."""
    parts: tuple[list[Example], list[Example]] = ([], [])
    for path in sorted(Path(__file__).parent.glob("*.tsv")):
        for each in _parse(path.read_text("utf-8"), path.name):
            parts[zlib.crc32(each.sentence.encode()) % _HELD_OUT_EVERY == 0].append(each)
    return parts


def frames() -> list[Example]:
    """Sentences with {} in place of a finding."""
    path = Path(__file__).with_name("frames.csv")
    return list(_parse(path.read_text("utf-8"), path.name))


def team_examples(path: str | None) -> list[Example]:
    examples: list[Example] = []
    for file in list_files(path) if path else ():
        if file.size > _MOST_BYTES:
            raise InputError(f"{file.shown}: a file of examples has at most 20 MB.")
        with file.open() as stream:
            try:
                examples += _parse(stream.read().decode("utf-8-sig"), file.shown)
            except (UnicodeDecodeError, csv.Error):
                raise InputError(f"{file.shown}: save the examples as CSV in UTF-8.") from None
    if path and not examples:
        raise InputError(f"{path}: there are no examples here.")
    return examples


def _parse(text: str, name: str) -> Iterator[Example]:
    for delimiter in "\t,;":
        rows = enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), 1)
        for _, cells in rows:
            header = [cell.strip().lower() for cell in cells]
            if {"sentence", "label"} <= set(header):
                return _examples(header, rows, name)
    raise InputError(f"{name}: examples need the columns sentence and label, and may have line.")


def _examples(
    header: Sequence[str], rows: Iterable[tuple[int, list[str]]], name: str
) -> Iterator[Example]:
    for number, cells in rows:
        row = {column: " ".join(cell.split()) for column, cell in zip(header, cells, strict=False)}
        if not any(row.values()):
            continue
        label = row.get("label", "").lower()
        if label not in LABELS or not row.get("sentence") or any(cells[len(header) :]):
            raise InputError(
                f"{name}, row {number}: an example needs one sentence, quoted if it holds the "
                f"separator, and a label that is one of {', '.join(LABELS)}."
            )
        yield Example(row["sentence"], label, row.get("line", ""))
