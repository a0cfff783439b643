"""`radsum backup` and `radsum restore`."""

import os
import signal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...progress import say
from ...storage.workspace import home_path
from ..output import json_option, print_json

if TYPE_CHECKING:
    from ...registry.backup.archive import BackupManifest

_file_argument = click.argument("file", type=click.Path(path_type=Path), metavar="FILE.tar")


@click.command()
@_file_argument
@json_option
def backup(file: Path, as_json: bool) -> None:
    """Copy the embedded store into one file: runs, models, data snapshots and the ledger.

    Other commands may go on meanwhile. The file holds patient text, and is not encrypted.
    """
    from ...registry.backup.save import back_up
    from ...registry.patients.index import KEY_VARIABLE

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that no part is left behind.
    _show(f"Backed up {home_path()} to {file}", back_up(file), file, as_json)
    say("It holds patient text and is not encrypted, so guard it as you do the reports.")
    if os.environ.get(KEY_VARIABLE):
        say(f"{KEY_VARIABLE} is not in it, and a restored store needs the same key.")


@click.command()
@_file_argument
@click.option("--check", is_flag=True, help="Only verify the file, and write nothing.")
@json_option
def restore(file: Path, check: bool, as_json: bool) -> None:
    """Verify a backup and unpack it into RADSUM_HOME, which must be new or empty."""
    from ...registry.backup import restore as restoring
    from ...registry.backup.archive import unpack

    if check:
        _show(f"{file} is intact", unpack(file, None), file, as_json)
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    manifest = restoring.restore(file)
    _show(f"Restored {file} into {home_path()}", manifest, file, as_json)
    say(
        "Run `radsum audit` next. Exclusions and rollbacks made after "
        f"{manifest.created:%Y-%m-%d %H:%M} UTC are not in this store: make them again."
    )


def _show(done: str, manifest: "BackupManifest", file: Path, as_json: bool) -> None:
    files, size = len(manifest.files), file.stat().st_size
    if as_json:
        print_json(
            {"file": file, "home": home_path(), **dict(manifest), "files": files, "bytes": size}
        )
    else:
        entries = f"the ledger up to entry {manifest.ledger_entries}"
        click.echo(f"{done}: {files:,} files, {size / 2**20:,.1f} MiB, {entries}.")


COMMANDS: list[click.Command] = [backup, restore]
