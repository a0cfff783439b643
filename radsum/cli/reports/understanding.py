"""How an input was understood, as `radsum data` shows it."""

from collections.abc import Iterator

import click

from ...data.reading import Understanding
from ..output import print_table

_MOST_HEADINGS = 40


def notices(read: Understanding) -> Iterator[str]:
    """What must not pass in silence."""
    for what, count in read.passed_over.items():
        yield f"{count:,} passed over: {what}."
    if unknown := ", ".join(f"{word} ({n:,})" for word, n in read.unknown_statuses.items()):
        yield (
            f"Statuses that are not known, and so not final: {unknown}. "
            "Name them, as in --status final=WORD (in a run: data.read.statuses)."
        )
    if read.without_text:
        yield f"Warning: {read.without_text:,} of {read.reports:,} reports have no text."


def print_understanding(name: str, read: Understanding) -> None:
    if read.columns:
        ignored = [(column, "ignored") for column in read.ignored_columns]
        print_table(f"Columns of {name}", ("column", "read as"), [*read.columns.items(), *ignored])
    if read.headings:
        uses = [(each.heading, each.section, each.count) for each in read.headings]
        print_table(f"Headings of {name}", ("heading", "went to", "times"), uses[:_MOST_HEADINGS])
    if len(read.headings) > _MOST_HEADINGS:
        click.echo(f"--json lists all {len(read.headings):,} headings.")
    click.echo(f"Text of {name} that is left out, such as sign-offs: {read.left_out_share:.1%}.")
    for notice in notices(read):
        click.echo(notice)
    click.echo()
