"""`radsum feedback`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...data.settings import ReadSettings
from ...errors import InputError
from ...progress import say
from ..output import json_option, print_json, print_table
from .data import read_options

if TYPE_CHECKING:
    from ...monitoring.feedback.edits import Estimate, Scores
    from ...monitoring.feedback.summary import Feedback

_MOST_FINDINGS = 10


@click.command()
@click.argument("path")
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a page of plots here."
)
@json_option
@read_options
def feedback(path: str, html: Path | None, as_json: bool, read: ReadSettings) -> None:
    """Show how often radiologists accept the drafts, and what they change.

    PATH holds signed reports. Their drafts come from the record (`serve --record`), or from the
    export's own `draft` column.
    """
    from ...monitoring.feedback.page import feedback_page
    from ...monitoring.feedback.summary import feedback_on
    from ...registry.store import Store
    from ...storage.workspace import disk_errors

    store = Store.open()
    found, unread = feedback_on(store, path, read)
    if unread:
        say(f"{unread:,} rows could not be read, or repeat an id. `radsum data check` says why.")
    if found.without_text:
        say(f"{found.without_text:,} drafted reports are left out: their drafts' text is not kept.")
    if not (found.overall or found.control):
        raise InputError(
            f"{path}: none of its {found.signed:,} signed reports has a draft. Draft with "
            "--record, under the export's report ids and with the workspace "
            f"{store.workspace.location}, or give the export a `draft` column."
        )
    (print_json if as_json else _print)(found)
    if html:
        with disk_errors(html):
            html.write_text(feedback_page(found), encoding="utf-8", errors="replace")
        say(f"Wrote {html}.")


def _print(found: "Feedback") -> None:
    both = {"shown": found.overall, "withheld (control)": found.control}
    title = f"Drafts of {found.signed:,} signed reports, with 95% intervals"
    _print_scores(title, "", {name: scores for name, scores in both.items() if scores})
    for dimension, groups in found.by.items():
        if groups:
            _print_scores("", dimension.capitalize(), groups)
    for each in found.shadows:
        pair = {each.champion: each.champion_scores, each.challenger: each.challenger_scores}
        title = f"In shadow, on control patients. {each.verdict}"
        _print_scores(title, "Version", {str(version): pair[version] for version in pair})
    if changes := [[name, each.added, each.removed] for name, each in found.findings.items()]:
        print_table("", ["Finding", "Added", "Removed"], changes[:_MOST_FINDINGS])
    for fall in found.falls:
        click.secho(fall.text, bold=True)


def _print_scores(title: str, first: str, groups: "Mapping[str, Scores]") -> None:
    from ...monitoring.feedback.page import MEASURES
    from ...registry.ledger import one_line

    rows = [
        [one_line(name), scores.reports, *(_percent(getattr(scores, key)) for key in MEASURES)]
        for name, scores in groups.items()
    ]
    print_table(title, [first, "Drafts", *MEASURES.values()], rows)


def _percent(estimate: "Estimate") -> str:
    return f"{estimate.value:6.1%} ({100 * estimate.low:.1f}-{100 * estimate.high:.1f})"


COMMANDS: list[click.Command] = [feedback]
