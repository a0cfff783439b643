"""Runs PostgreSQL, SeaweedFS and the tracking server on loopback, without Docker, until stopped.

python mlflow/start.py FOLDER

FOLDER keeps the data and the generated passwords. When all is up, FOLDER/client.env appears, with
the variables that point radsum at it.
"""

import argparse
import json
import os
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import boto3
import psycopg
from accounts import DUTIES
from botocore.exceptions import BotoCoreError, ClientError

HOST = "127.0.0.1"
SECRETS = ("postgres", "s3_key", "s3_secret", "admin", "flask", *DUTIES)
WEED_PORTS = tuple(
    f"{service}.port{kind}"
    for service in ("master", "volume", "filer", "s3")
    for kind in ("", ".grpc")
)
START_SECONDS = 180


class Stack:
    def __init__(self, folder: Path, running: ExitStack) -> None:
        self.folder, self.running = folder, running
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        kept = folder / "stack.json"
        chosen = json.loads(kept.read_text()) if kept.exists() else {}
        self.secrets = {name: secrets.token_hex(20) for name in SECRETS} | chosen.get("secrets", {})
        self.ports = chosen.get("ports") or free_ports("postgres", "mlflow", *WEED_PORTS)
        if chosen != (settings := {"format": 1, "secrets": self.secrets, "ports": self.ports}):
            kept.write_text(json.dumps(settings, indent=1))
        self.database = (
            f"mlflow:{self.secrets['postgres']}@{HOST}:{self.ports['postgres']}/postgres"
        )
        self.s3 = {
            "AWS_ENDPOINT_URL": f"http://{HOST}:{self.ports['s3.port']}",
            "AWS_ACCESS_KEY_ID": self.secrets["s3_key"],
            "AWS_SECRET_ACCESS_KEY": self.secrets["s3_secret"],
            "AWS_DEFAULT_REGION": "us-east-1",
        }
        os.environ.update(self.s3, no_proxy=HOST)
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
            os.environ.pop(name, None)

    def start(self) -> dict[str, str]:
        """Gives the clients' variables."""
        self._start_seaweedfs()
        self._start_postgres()
        address = f"{HOST}:{self.ports['mlflow']}"
        accounts = {f"MLFLOW_{duty.upper()}_PASSWORD": self.secrets[duty] for duty in DUTIES}
        self._launch(
            "mlflow",
            ["sh", str(Path(__file__).resolve().with_name("serve.sh")), "--workers=1"],
            env=os.environ
            | accounts
            | {
                "MLFLOW_HOST": HOST,
                "MLFLOW_PORT": str(self.ports["mlflow"]),
                "MLFLOW_BACKEND_STORE_URI": f"postgresql+psycopg://{self.database}",
                "MLFLOW_ARTIFACTS_DESTINATION": "s3://artifacts",
                "MLFLOW_AUTH_ADMIN_PASSWORD": self.secrets["admin"],
                "MLFLOW_FLASK_SERVER_SECRET_KEY": self.secrets["flask"],
                "MLFLOW_SERVER_ALLOWED_HOSTS": f"{address},localhost:{self.ports['mlflow']}",
                "TMPDIR": str(self._subfolder("tmp")),
            },
        )
        s3 = boto3.client("s3")
        self._wait("seaweedfs", s3.list_buckets)
        for bucket in {"artifacts", "workspace"} - {
            b["Name"] for b in s3.list_buckets()["Buckets"]
        }:
            s3.create_bucket(Bucket=bucket)
        self._wait("mlflow", lambda: urllib.request.urlopen(f"http://{address}/health").close())
        return {
            **self.s3,
            **accounts,
            "MLFLOW_TRACKING_URI": f"http://{address}",
            "MLFLOW_TRACKING_USERNAME": "admin",
            "MLFLOW_TRACKING_PASSWORD": self.secrets["admin"],
            "RADSUM_WORKSPACE": "s3://workspace",
        }

    def check(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is not None:
                sys.exit(f"{name} stopped: see {self.folder / name}.log")

    def _start_seaweedfs(self) -> None:
        command = [
            *("weed", "server", "-s3", f"-dir={self._subfolder('seaweedfs')}"),
            *(f"-ip={HOST}", f"-ip.bind={HOST}", "-master.telemetry=false", "-master.peers=none"),
            *("-master.volumeSizeLimitMB=1024", "-volume.max=100", "-volume.preStopSeconds=0"),
            "-s3.port.iceberg=0",
            *(f"-{name}={self.ports[name]}" for name in WEED_PORTS),
        ]
        self._launch("seaweedfs", command)

    def _start_postgres(self) -> None:
        data = self._subfolder("postgres")
        user: dict[str, Any] = {}
        if os.getuid() == 0:  # PostgreSQL refuses to run as root.
            user = {"user": "nobody", "group": 65534, "extra_groups": []}
            self.folder.chmod(0o711)
        if not (data / "data").exists():
            (data / "password").write_text(self.secrets["postgres"])
            for path in (data, data / "password") if user else ():
                shutil.chown(path, "nobody")
            initdb = ["initdb", "-U", "mlflow", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale"]
            subprocess.run(
                [*initdb, f"--pwfile={data / 'password'}", data / "data"],
                cwd=data,
                check=True,
                stdout=subprocess.DEVNULL,
                **user,
            )
        options = ["-h", HOST, "-p", str(self.ports["postgres"]), "-k", ""]
        self._launch("postgres", ["postgres", "-D", str(data / "data"), *options], **user)
        self._wait("postgres", lambda: psycopg.connect(f"postgresql://{self.database}").close())

    def _subfolder(self, name: str) -> Path:
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def _launch(self, name: str, command: list[str], **options: Any) -> None:
        with (self.folder / f"{name}.log").open("ab") as log:
            self.processes[name] = subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, process_group=0, **options
            )
        self.running.callback(stop, self.processes[name])

    def _wait(self, name: str, probe: Callable[[], object]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            self.check()
            with suppress(OSError, psycopg.OperationalError, BotoCoreError, ClientError):
                probe()
                return
            time.sleep(0.2)
        sys.exit(f"{name} didn't start: see {self.folder / name}.log")


def free_ports(*names: str) -> dict[str, int]:
    with ExitStack() as held:
        sockets = {name: held.enter_context(socket.create_server((HOST, 0))) for name in names}
        return {name: each.getsockname()[1] for name, each in sockets.items()}


def stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGINT)  # On SIGTERM they wait for idle clients.
        process.wait(30)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    if missing := [name for name in ("initdb", "postgres", "weed") if not shutil.which(name)]:
        sys.exit(f"Not on PATH: {', '.join(missing)}. See docs/tracking-server.md.")
    os.umask(0o077)
    folder.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    client = folder / "client.env"
    with suppress(KeyboardInterrupt), ExitStack() as running:
        stack = Stack(folder, running)
        variables = stack.start()
        client.write_text("".join(f"export {k}={shlex.quote(v)}\n" for k, v in variables.items()))
        running.callback(client.unlink)
        print(f"MLflow is at {variables['MLFLOW_TRACKING_URI']}. Use it: . {client}", flush=True)
        while True:
            stack.check()
            time.sleep(1)


if __name__ == "__main__":
    main()
