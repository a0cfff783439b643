"""How commands print their results: as a table for people, or as JSON."""

import json
from collections.abc import Iterable, Sequence

import click
from pydantic_core import to_jsonable_python

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")


def print_json(value: object) -> None:
    """One JSON value on one line. It may hold pydantic models, paths and dates."""
    click.echo(json.dumps(value, default=to_jsonable_python))


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Floats get three decimals, and None a dash. No cell is cut short."""
    lines = [list(columns), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    if title:
        click.secho(title, bold=True)
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())
    click.echo()


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else str(value)
