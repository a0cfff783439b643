"""`radsum serve`."""

from collections.abc import Sequence

import click

from ...errors import InputError
from .summarize import record_options


@click.command(context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1", help="Any but loopback needs RADSUM_TOKEN.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), help="0 takes a free one.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A name that clients use.")
@click.option("--queue", default=2000, type=click.IntRange(1), help="Most reports in a queue.")
@click.option("--poll", default=2.0, type=click.FloatRange(0.1), help="Seconds between looks.")
@click.option("--drain", default=20, type=click.IntRange(0), help="Seconds to finish on SIGTERM.")
@record_options
@click.option("--shadow", is_flag=True, help="Record the challenger's drafts too, when idle.")
def serve(
    host: str,
    port: int,
    allow_host: Sequence[str],
    queue: int,
    poll: float,
    drain: int,
    record: bool,
    record_days: int,
    shadow: bool,
) -> None:
    """Serve the champion over HTTP, with a page that shows its work.

    It follows the alias, so a promotion or a rollback needs no restart.
    """
    if shadow and not record:
        raise InputError("--shadow needs --record, since only the record sees those drafts.")
    from ...server import listen

    listen.serve(
        host,
        port,
        hosts=allow_host,
        queue=queue,
        poll=poll,
        drain=drain,
        record_days=record_days if record else None,
        shadow=shadow,
    )


COMMANDS: list[click.Command] = [serve]
