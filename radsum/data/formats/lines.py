"""Tables that have one line, or one section, of a report to a row."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, groupby

from ..cells.texts import TEXT_CELLS
from ..columns import Row, cell_text
from ..settings import Column
from .coded import CodedSection, coded_cells
from .spill import Spill

_LEAST_CHUNK = 200  # Characters. Rows of one length, and this long, were cut anywhere.


def join_lines(rows: Iterator[Row]) -> Iterator[Row]:
    """A report's rows may stand anywhere in the file, and in any order."""
    for first in rows:
        if not _is_piece(first):
            yield first
            continue
        with closing(Spill()) as held:
            for number, row in enumerate(chain([first], rows)):
                names = [row.cells.get(name) for name in ("id", "patient_id", "site", "revision")]
                held.add(repr(names) if _is_piece(row) else str(number), row)
            yield from map(_joined, held.groups())


def _is_piece(row: Row) -> bool:
    is_numbered = "line" in row.cells or ("section" in row.cells and "text" in row.cells)
    return is_numbered and row.cells.get("id") not in (None, "")


def _joined(rows: list[Row]) -> Row:
    first = rows[0]
    if len(rows) == 1 and "section" not in first.cells:
        return first
    try:
        return _join(rows)
    except (TypeError, ValueError):
        problem = "the rows of one report must hold text, and have line numbers that differ"
        return first._replace(problem=problem)


def _join(rows: list[Row]) -> Row:
    sections = list(dict.fromkeys(cell_text(row.cells.get("section")) for row in rows))
    numbered: dict[tuple[int, float], Row] = {}
    for at, row in enumerate(rows):
        section = sections.index(cell_text(row.cells.get("section")))
        line = float(cell_text(row.cells.get("line")) or at)
        if numbered.setdefault((section, line), row).cells != row.cells:  # A join may repeat rows.
            raise ValueError
    ordered = [row for _, row in sorted(numbered.items())]
    cells = {
        name: next((row.cells[name] for row in ordered if cell_text(row.cells.get(name))), "")
        for name in rows[0].cells
    }
    cells |= {name: _column(ordered, name) for name in TEXT_CELLS if name in cells}
    if not any(sections):
        return rows[0]._replace(cells=cells)
    runs = groupby(ordered, lambda row: cell_text(row.cells.get("section")))
    texts, aside = coded_cells(
        CodedSection([name], _column(list(run), "text")) for name, run in runs
    )
    cells["text"] = ""
    return rows[0]._replace(cells=cells | texts, aside=aside)


def _column(rows: Sequence[Row], name: Column) -> str:
    values = [row.cells.get(name) for row in rows]
    lines = [
        each if isinstance(each, str) and cell_text(each) else cell_text(each) for each in values
    ]
    if len(set(lines)) == 1:
        return lines[0]  # It is the whole report's, and stands in each row.
    is_chunked = len(lines[0]) >= _LEAST_CHUNK and len(lines[0]) % 50 == 0
    is_chunked = is_chunked and all(len(line) == len(lines[0]) for line in lines[:-1])
    return ("" if is_chunked else "\n").join(lines)
