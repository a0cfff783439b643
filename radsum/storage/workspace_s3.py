"""The workspace in an S3 bucket. Endpoint and credentials are boto3's usual settings."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO, cast

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from ..errors import RadsumError
from .workspace import MissingError, Stored, Workspace, disk_errors


class S3Workspace(Workspace):
    def __init__(self, location: str) -> None:
        self.location = location
        self._bucket, _, prefix = location.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        self._s3 = boto3.session.Session().client("s3")

    def open(self, key: str) -> BinaryIO:
        # Spooled, so that a slow reader holds no connection open.
        file = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            with self._errors(key), disk_errors(tempfile.gettempdir()):
                file.writelines(self._s3.get_object(**self._at(key))["Body"].iter_chunks(1 << 20))
                file.seek(0)
        except RadsumError:
            file.close()
            raise
        return cast(BinaryIO, file)

    def exists(self, key: str) -> bool:
        try:
            with self._errors(key):
                self._s3.head_object(**self._at(key))
        except MissingError:
            return False
        return True

    def scan(self, prefix: str) -> Sequence[Stored]:
        below = self._prefix + f"{prefix.rstrip('/')}/".lstrip("/")
        pages = self._s3.get_paginator("list_objects_v2")
        with self._errors(prefix):
            found = [
                Stored(
                    each["Key"].removeprefix(self._prefix),
                    each["Size"],
                    each["LastModified"].timestamp(),
                )
                for page in pages.paginate(Bucket=self._bucket, Prefix=below)
                for each in page.get("Contents", ())
                if not each["Key"].endswith("/")
            ]
        return sorted(found, key=lambda stored: stored.key)

    def delete(self, key: str) -> None:
        with self._errors(key):
            self._s3.delete_object(**self._at(key))

    def create_exclusive(self, key: str, content: bytes) -> bool:
        with self._errors(key):
            while True:
                try:
                    self._s3.put_object(**self._at(key), Body=content, IfNoneMatch="*")
                except ClientError as error:
                    if _code(error) == "PreconditionFailed":
                        return False
                    # A conflict means that another put was under way, and may yet fail.
                    if _code(error) != "ConditionalRequestConflict":
                        raise
                else:
                    return True

    def _put(self, key: str, source: BinaryIO) -> None:
        with self._errors(key):
            self._s3.upload_fileobj(source, **self._at(key))

    def _at(self, key: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    @contextmanager
    def _errors(self, key: str) -> Iterator[None]:
        try:
            yield
        except (ClientError, BotoCoreError) as error:
            cause = _code(error) if isinstance(error, ClientError) else type(error).__name__
            if cause in ("404", "NoSuchKey"):
                raise self._missing(key) from None
            raise RadsumError(f"Can't use the workspace {self.location}: {cause}.") from error


def _code(error: ClientError) -> str:
    return str(error.response["Error"]["Code"])
