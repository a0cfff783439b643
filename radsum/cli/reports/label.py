"""`radsum label`: the 14 observations of each report."""

import json
import sys
from itertools import islice
from typing import TYPE_CHECKING

import click

from ...errors import InputError
from .data import read_options

if TYPE_CHECKING:
    from ...data.settings import ReadSettings

_BATCH = 64


@click.command()
@click.argument("path")
@click.option(
    "--field",
    type=click.Choice(["findings", "impression", "background"]),
    default="findings",
    show_default=True,
    help="The section to label.",
)
@click.option("--mentions", is_flag=True, help="Add each mention: status, side, size and offsets.")
@click.option("--chexbert", metavar="FILE", help="Label with this CheXbert checkpoint.")
@click.option(
    "--chexbert-base",
    metavar="NAME",
    help="Its tokenizer.  [default: google-bert/bert-base-uncased]",
)
@read_options
def label(
    path: str, field: str, mentions: bool, read: "ReadSettings", **chosen: str | None
) -> None:
    """Print each report's observations as JSON Lines.

    Rows keep the order of PATH. One that can't be read, or lacks the section, gets an `error`,
    and the exit code is then 2.
    """
    from ...data.readers import read_reports
    from ...evaluation.labelers import LabelerSettings, load_labeler
    from ...inference.clinical.labeler import RuleLabeler
    from ...report import Report

    if mentions and chosen["chexbert"]:
        raise InputError("--mentions needs the rule labeler: CheXbert gives only labels.")
    labeler = load_labeler(LabelerSettings.model_validate({k: v for k, v in chosen.items() if v}))
    items = read_reports(path, read)
    failed = 0
    while batch := list(islice(items, _BATCH)):
        texts = [getattr(i.with_addendum(), field) if isinstance(i, Report) else "" for i in batch]
        for item, text, labels in zip(batch, texts, labeler.label(texts), strict=True):
            row: dict[str, object] = {"id": item.id, "observations": labels}
            if not text.strip():
                failed += 1
                reason = f"it has no {field}" if isinstance(item, Report) else item.reason
                row |= {"observations": {}, "error": f"{item.location}: {reason}"}
            elif mentions:
                row["mentions"] = [
                    mention._asdict() | {"text": text[mention.start : mention.end]}
                    for mention in RuleLabeler().mentions(text)
                ]
            sys.stdout.write(json.dumps(row) + "\n")
        sys.stdout.flush()
    if failed:
        raise InputError(f"Rows that could not be labelled: {failed:,}. Each has an `error`.")


COMMANDS: list[click.Command] = [label]
