"""`radsum retire`."""

import click

from .registry import reason_option


@click.command()
@click.argument("source")
@reason_option
def retire(source: str, reason: str) -> None:
    """Stop judging candidates on a source that is no longer served.

    Until then, a run that leaves the source out is still judged on its last test reports.
    """
    from ...promotion import retire as promotion
    from ...registry.store import Store

    promotion.retire(Store.open(create=False), source, reason)
    click.echo(f"The source {source} is retired, until a version that trains on it is promoted.")


COMMANDS: list[click.Command] = [retire]
