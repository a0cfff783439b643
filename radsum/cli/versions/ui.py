"""`radsum ui`."""

import os
import sys
from urllib.parse import urlsplit

import click

from ...progress import say
from ...storage.workspace import home_folder


@click.command()
@click.option("--port", default=5000, show_default=True, type=click.IntRange(1, 65535))
def ui(port: int) -> None:
    """Open MLflow's UI on the runs and models, for this machine only."""
    from ...registry.relocation import ARTIFACTS
    from ...registry.store import Store
    from ...server.sockets import listen

    store = Store.open()
    address = urlsplit(store.uri)
    if address.scheme in ("http", "https"):
        # The address may hold a password.
        click.echo(address._replace(netloc=address.netloc.rpartition("@")[2]).geturl())
        return
    listen("127.0.0.1", port).close()
    say(f"MLflow's UI is starting at http://127.0.0.1:{port}/#/experiments/{store.experiment_id}")
    options = ["--host=127.0.0.1", f"--port={port}", "--workers=1", "--no-serve-artifacts"]
    settings = {
        "MLFLOW_BACKEND_STORE_URI": store.uri,
        "MLFLOW_DEFAULT_ARTIFACT_ROOT": home_folder(ARTIFACTS).as_uri(),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # Saves nine processes.
        "PYTHONSAFEPATH": "1",
    }
    command = [sys.executable, "-m", "mlflow", "server", "--uvicorn-opts=--log-level warning"]
    os.execve(sys.executable, [*command, *options], os.environ | settings)


COMMANDS: list[click.Command] = [ui]
