"""The `radsum` command: gathers the subcommands, and turns errors into exit codes."""

import atexit
import gc
import importlib
import os
import pkgutil
import sys
import traceback
from pathlib import Path

import click

from ..errors import RadsumError
from ..failure import safe_error, write_error
from ..progress import display

INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="radsum")
def cli() -> None:
    """Retrain, check and promote models that draft a radiology report's impression.

    To see it work: radsum run --sample
    """


for _module in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
    if _module.name != __name__:
        for _command in getattr(importlib.import_module(_module.name), "COMMANDS", ()):
            cli.add_command(_command)


def main() -> None:
    # Searching the heavy libraries for garbage, as they load and at exit, takes up to two seconds.
    atexit.register(gc.freeze)
    if sys.argv[1:2] != ["serve"]:  # Its garbage may hold whole requests.
        gc.set_threshold(50_000)
    # click ends quietly by itself when the reader of stdout goes away.
    try:
        sys.exit(cli.main(prog_name="radsum", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        display.clear()
        click.echo("Interrupted.", err=True)
        sys.exit(INTERRUPTED)
    except Exception as error:
        safe = _output_error(error) or safe_error(error)
        display.clear()
        click.echo(f"Error: {safe}", err=True)
        sys.exit(safe.exit_code)


def _output_error(error: Exception) -> RadsumError | None:
    """Whether it was printing the result that failed, which Python would try again at exit."""
    codes = (frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__))
    if click.echo.__code__ not in codes:
        return None
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return write_error(error, "standard output")
