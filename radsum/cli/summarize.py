"""`radsum summarize`."""

import click

from .. import api
from ..data.settings import ReadSettings
from ..progress import say
from ..registry.refs import CHAMPION
from .data import read_options
from .output import print_json


@click.command()
@click.argument("path")
@click.option("--model", default=CHAMPION, show_default=True, metavar="ALIAS|VERSION")
@read_options
def summarize(path: str, model: str, read: ReadSettings) -> None:
    """Draft each report's impression, for a radiologist to sign.

    Prints JSON Lines in input order. A row that can't be drafted has an `error` in place of the
    impression. PATH may be - for standard input.
    """
    total = refused = 0
    for row in api.summarize(path, model, read=read):
        print_json(row)
        total += 1
        refused += "error" in row
    if refused:
        say(f"{refused} of {total} reports got no impression; see `error` in their rows.")


COMMANDS: list[click.Command] = [summarize]
