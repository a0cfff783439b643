"""CSV, TSV, Excel and Parquet."""

import csv
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from ..columns import CONTENT, NO_CONTENT, Row, match_columns, plain_name
from ..limits import MAX_DOCUMENT_BYTES, FileError
from ..settings import Column, ReadSettings
from .charsets import read_lines
from .unpack import OpenFile

_TITLE_ROWS = 50  # How far down a header is looked for.
_DELIMITERS = ",\t;|"


class Header(NamedTuple):
    row: int
    names: Sequence[str]
    columns: Mapping[Column, int]
    delimiter: str = ""


def delimited_header(head: str, settings: ReadSettings) -> Header | None:
    lines = head.replace("\r\n", "\n").replace("\r", "\n").split("\n", _TITLE_ROWS)[:_TITLE_ROWS]
    return _best(
        Header(index, names, match_columns(names, settings), delimiter)
        for index, line in enumerate(lines)
        for delimiter in _DELIMITERS
        if (delimiter in line or delimiter == ",")
        and (names := next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
    )


def read_delimited(entry: OpenFile, header: Header | None, settings: ReadSettings) -> Iterator[Row]:
    header = _checked(header, entry, settings)
    csv.field_size_limit(MAX_DOCUMENT_BYTES)
    lines = islice(read_lines(entry, settings), header.row + 1, None)
    trims = "line" not in header.columns  # A piece of a report may begin between two words.
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=trims, strict=True)
    width = max(index for index, name in enumerate(header.names) if name.strip()) + 1
    line = header.row + 2
    try:
        for cells in reader:
            position, line = f"line {line}", header.row + 2 + reader.line_num
            if not any(map(str.strip, cells)) or cells == header.names:
                continue
            if len(cells) < width or any(map(str.strip, cells[len(header.names) :])):
                problem = (
                    "the row has more or fewer cells than the header; "
                    "a cell with a separator or a line break in it needs quotes"
                )
                yield Row(position, {}, problem)
            else:
                taken = {name: cells[at] for name, at in header.columns.items()}
                yield Row(position, taken, names=header.names)
    except csv.Error:
        cause = 'a quote is not closed, or one inside a quoted cell is not doubled ("")'
        raise FileError(f"{entry.shown}, line {line}", cause) from None


def read_excel(entry: OpenFile, settings: ReadSettings) -> Iterator[Row]:
    """Every sheet that has a header."""
    import openpyxl

    found = False
    try:
        # Its warnings and errors may quote cells.
        warnings.filterwarnings("ignore", module="openpyxl")
        workbook = openpyxl.load_workbook(entry.stream, read_only=True, data_only=True)
        for number, sheet in enumerate(workbook.worksheets, 1):
            sheet.reset_dimensions()  # Some writers state a wrong size.
            rows = ([_excel_value(cell) for cell in row] for row in sheet.iter_rows())
            top = list(islice(rows, _TITLE_ROWS))
            named = ([str(value or "") for value in row] for row in top)
            header = _best(Header(i, n, match_columns(n, settings)) for i, n in enumerate(named))
            if header is None:
                continue
            found, columns = True, _checked(header, entry, settings).columns
            for line, row in enumerate(chain(top[header.row + 1 :], rows), header.row + 2):
                if any(str(value).strip() for value in row if value is not None):
                    cells = {name: row[at] for name, at in columns.items() if at < len(row)}
                    yield Row(f"sheet {number}, row {line}", cells, names=header.names)
    except FileError:
        raise
    except Exception:
        cause = "it is not a sound Excel workbook; save it as .xlsx, CSV or plain text"
        raise FileError(entry.shown, cause) from None
    if not found:
        raise FileError(entry.shown, NO_CONTENT)


def _excel_value(cell: Any) -> object:
    if isinstance(cell.value, str):
        return cell.value.replace("_x000D_", "")  # Excel's spelling of a carriage return.
    if isinstance(cell.value, int) and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))  # Zeros that only the format has.
    return cell.value


def read_parquet(entry: OpenFile, settings: ReadSettings) -> Iterator[Row]:
    import pyarrow
    from pyarrow import parquet

    try:
        with entry.seekable() as stream, parquet.ParquetFile(stream, buffer_size=1 << 20) as file:
            names = file.schema_arrow.names
            header = _best([Header(0, names, match_columns(names, settings))])
            wanted = {f: names[at] for f, at in _checked(header, entry, settings).columns.items()}
            batches = file.iter_batches(512, columns=list(wanted.values()), use_threads=False)
            rows = chain.from_iterable(batch.to_pylist() for batch in batches)
            for number, row in enumerate(rows, 1):
                cells = {field: row[name] for field, name in wanted.items()}
                yield Row(f"row {number}", cells, names=names)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise FileError(entry.shown, "the Parquet file is damaged or cut short") from None


def _best(candidates: Iterable[Header]) -> Header | None:
    """The row that names the most fields: a title may name one too."""
    headers = (header for header in candidates if CONTENT & header.columns.keys())
    return max(headers, key=lambda header: len(header.columns), default=None)


def _checked(header: Header | None, entry: OpenFile, settings: ReadSettings) -> Header:
    if header is None:
        raise FileError(entry.shown, NO_CONTENT)
    names = [plain_name(name) for name in header.names]
    for field, index in header.columns.items():
        if names.count(names[index]) > 1:
            raise FileError(entry.shown, f"two columns have the name of the {field} column")
    for field, name in settings.columns.items():
        # The files of a folder need not all have it.
        if plain_name(name) not in names and not entry.is_member:
            raise FileError(
                entry.shown, f"there is no column '{name}', which was named for {field}"
            )
    return header
