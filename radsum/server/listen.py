"""Opens the port and runs the service until it is told to stop."""

import ipaddress
import os
import signal
import sys
import threading
from collections.abc import Collection
from contextlib import ExitStack, suppress
from typing import NoReturn

import uvicorn
from fastapi import FastAPI

from ..errors import InputError
from ..progress import say
from ..registry.artifacts import scratch_folder
from ..registry.store import Store
from .app import create_app
from .connection import Connection
from .service import Service
from .sockets import listen

TOKEN_VARIABLE = "RADSUM_TOKEN"
_LEAST_TOKEN_LENGTH = 16


def serve(
    host: str,
    port: int,
    *,
    hosts: Collection[str],
    queue: int,
    poll: float,
    drain: int,
    record_days: int | None,
    shadow: bool,
) -> NoReturn:
    token = os.environ.get(TOKEN_VARIABLE) or None
    if token and len(token) < _LEAST_TOKEN_LENGTH:
        raise InputError(f"{TOKEN_VARIABLE} needs at least {_LEAST_TOKEN_LENGTH} characters.")
    if not token and not _is_loopback(host):
        raise InputError(f"{host} is not a loopback address, so {TOKEN_VARIABLE} must be set.")
    listener = listen(host, port)
    # Retries that suit a step would hold a request for minutes; the follower tries again anyway.
    os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "1"
    # With Python's 5 ms, a quick request would wait that long for the bulk thread at every step.
    sys.setswitchinterval(0.0002)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn raises it after the drain.
    with suppress(KeyboardInterrupt), scratch_folder() as scratch, ExitStack() as stack:
        service = Service(Store.open(), scratch, queue, record_days, shadow=shadow)
        stack.callback(service.close)
        threading.Thread(target=service.follower.follow, args=(poll,), daemon=True).start()
        app = create_app(service, hosts=[host, *hosts], token=token)
        address = f"[{host}]" if ":" in host else host
        say(f"Serving at http://{address}:{listener.getsockname()[1]}")
        http_server(app, drain).run([listener])
    say("Stopped.")
    os._exit(0)  # A usual exit would wait for threads that draft for nobody, or wait for MLflow.


def http_server(app: FastAPI, drain: int) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        timeout_graceful_shutdown=drain,
        access_log=False,  # It would hold whatever a client put in a URL.
        log_config=None,  # Configuring logging would close every handler of the process.
        log_level="error",
    )
    return uvicorn.Server(config)


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
