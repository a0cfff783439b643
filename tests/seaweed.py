"""A real S3 server on loopback: SeaweedFS, which takes its keys from the AWS variables."""

import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError


@contextmanager
def s3_server(folder, bucket):
    """Yields a client, with the bucket made and boto3 pointed at the server."""
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's `weed` on PATH")
    with ExitStack() as stack:
        ports = {
            f"{service}.port{kind}": stack.enter_context(
                socket.create_server(("127.0.0.1", 0))
            ).getsockname()[1]
            for service in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
    command = [
        *("weed", "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
        *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-master.peers=none"),
        *("-s3.port.iceberg=0", "-volume.max=100"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        subprocess.Popen(command, cwd=folder, **quiet) as server,
        pytest.MonkeyPatch.context() as env,
    ):
        try:
            env.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{ports['s3.port']}")
            env.setenv("AWS_DEFAULT_REGION", "us-east-1")
            env.setenv("no_proxy", "127.0.0.1")
            client = boto3.Session().client("s3", config=Config(retries={"max_attempts": 0}))
            deadline = time.monotonic() + 60
            while True:
                try:
                    client.create_bucket(Bucket=bucket)
                    break
                except (BotoCoreError, ClientError):
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(0.2)
            yield client
        finally:
            server.kill()
