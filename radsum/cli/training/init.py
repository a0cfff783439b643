"""`radsum init`."""

from collections.abc import Sequence

import click

from ...progress import say
from ..pairs import parse_pairs


@click.command()
@click.option("--source", multiple=True, metavar="NAME=PATH", help="Fill in a source. Repeatable.")
def init(source: Sequence[str]) -> None:
    """Print a commented config with every setting and its default.

    \b
    radsum init --source main=reports.csv > radsum.yaml
    radsum run radsum.yaml
    """
    from ...runs.config.layers import Layer, build_config
    from ...runs.config.template import config_template

    sources = parse_pairs("--source", "NAME=PATH", source)
    build_config([Layer("--source", {"data": {"sources": sources}})])  # Refuses a bad name.
    click.echo(config_template(sources), nl=False)
    if not sources:
        say("Fill in data.sources before you run it, for example {main: reports.csv}.")


COMMANDS: list[click.Command] = [init]
