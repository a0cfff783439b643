"""The files behind a path: one file, a folder, stdin (`-`) or an s3:// key or prefix."""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from ..storage.workspace import disk_errors
from .limits import MAX_FILE_BYTES, FileError

STDIN = "-"
FINDINGS_FILE, IMPRESSION_FILE = ".findings.tok", ".impression.tok"  # RadSum23's pairs.
_NOT_REPORTS = re.compile(
    r"(?:^|/)(?:\.[^./]|~\$|__MACOSX/|_SUCCESS$|(?:readme|licen[cs]e|sha256sums)[^/]*$)"
    r"|\.(?:png|jpe?g|md|crc|md5|sha256|tmp|part|db|ini)$|/$",
    re.IGNORECASE,
)
_MANY_REPORTS = re.compile(r"\.(?:csv|tsv|xlsx|parquet|jsonl|ndjson|tok|zip|tgz|tar)(?:\.gz)?$")
_NUMBER_BUT_NO_DATE = re.compile(r"(?<!\d)(?!20[0-4]\d(?:[01]\d[0-3]\d)?(?!\d))\d{4,}")


@dataclass(frozen=True, slots=True, repr=False)
class InputFile:
    name: str  # Below the path that was given. It may hold a patient's id.
    shown: str  # Safe for a message.
    size: int
    open: Callable[[], IO[bytes]]
    is_member: bool = False
    etag: str = ""  # S3's own hash, which saves a second download.


def list_files(path: str) -> list[InputFile]:
    """The files that are there now, in the order of their names."""
    if path == STDIN:
        copy = spool(sys.stdin.buffer, "stdin")
        files = [InputFile("stdin", "stdin", os.fstat(copy.fileno()).st_size, lambda: copy)]
    elif path.startswith("s3://"):
        files = _list_s3(path)
    elif "://" in path:
        raise FileError(path.partition("://")[0] + "://", "give a file, a folder, - or s3://")
    else:
        with _file_errors(path):
            files = _list_local(path)
    if not files:
        raise FileError(path, "there are no files of reports here")
    for file in files:
        _check_size(file.size, file.shown)
    return files


def files_digest(files: Sequence[InputFile]) -> str:
    """One hash of the files' names and contents."""
    digest = hashlib.sha256()
    for file in files:
        content = file.etag
        if not content:
            with file.open() as stream:
                content = hashlib.file_digest(cast(Any, stream), "sha256").hexdigest()
        digest.update(f"{file.name!a} {content}\n".encode())
    return digest.hexdigest()


def may_hold_reports(name: str) -> bool:
    """False for hidden files, images and the like, which lie among reports."""
    return not _NOT_REPORTS.search(name)


def member_location(container: str, name: str, number: int) -> str:
    """A file of one report is often named after its patient, so it is shown by its number."""
    base = name.rpartition("/")[2]
    hint = f" ({_NUMBER_BUT_NO_DATE.sub('#', base)})" if _MANY_REPORTS.search(base) else ""
    return f"{container}, file {number}{hint}"


def spool(stream: IO[bytes], shown: str) -> IO[bytes]:
    """A seekable copy in a temporary file that has no name."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    while block := stream.read(1 << 20):
        with disk_errors(tempfile.gettempdir()):
            copy.write(block)
        _check_size(copy.tell(), shown)
    copy.seek(0)
    return copy


def _check_size(size: int, shown: str) -> None:
    if size > MAX_FILE_BYTES:
        raise FileError(shown, f"larger than the limit of {MAX_FILE_BYTES >> 30} GiB; divide it")


def _partner(name: str) -> str | None:
    for this, other in ((FINDINGS_FILE, IMPRESSION_FILE), (IMPRESSION_FILE, FINDINGS_FILE)):
        if name.endswith(this):
            return name.removesuffix(this) + other
    return None


def _list_local(path: str) -> list[InputFile]:
    root = Path(path).expanduser()
    if not root.is_dir():
        named = [root]
        if (partner := _partner(root.name)) and root.with_name(partner).exists():
            named.append(root.with_name(partner))
        return [
            InputFile(each.name, str(each), each.stat().st_size, partial(_open, each, str(each)))
            for each in named
        ]

    def refuse(error: OSError) -> None:
        raise error

    names = (
        Path(folder, name).relative_to(root).as_posix()
        for folder, _, names in os.walk(root, onerror=refuse)
        for name in names
    )
    files: list[InputFile] = []
    for name in sorted(filter(may_hold_reports, names), key=name_order):
        if (file := root / name).is_file():
            shown = member_location(path, name, len(files) + 1)
            opener = partial(_open, file, shown)
            files.append(InputFile(name, shown, file.stat().st_size, opener, is_member=True))
    return files


def name_order(name: str) -> str:
    """Sorts week9 before week10, since a later file's report replaces an earlier one's."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def _open(path: Path, shown: str) -> IO[bytes]:
    with _file_errors(shown):
        return path.open("rb")


@contextmanager
def _file_errors(shown: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(shown, os.strerror(error.errno or 0).lower()) from None


def _list_s3(path: str) -> list[InputFile]:
    import boto3

    bucket, _, key = path.removeprefix("s3://").partition("/")
    with _s3_errors(path):
        client = boto3.session.Session().client("s3")
        pages = client.get_paginator("list_objects_v2").paginate(
            Bucket=bucket, Prefix=key.removesuffix(FINDINGS_FILE).removesuffix(IMPRESSION_FILE)
        )
        objects = {each["Key"]: each for page in pages for each in page.get("Contents", ())}

    def file(found: str, name: str, shown: str, is_member: bool) -> InputFile:
        opener = partial(_download, client, bucket, found, shown)
        return InputFile(
            name, shown, objects[found]["Size"], opener, is_member, objects[found]["ETag"]
        )

    if key in objects and not key.endswith("/"):
        named = [each for each in (key, _partner(key)) if each and each in objects]
        return [file(k, k.rpartition("/")[2], f"s3://{bucket}/{k}", False) for k in named]
    folder = f"{key.rstrip('/')}/".lstrip("/")
    names = (found.removeprefix(folder) for found in objects if found.startswith(folder))
    kept = sorted((name for name in names if name and may_hold_reports(name)), key=name_order)
    return [
        file(folder + name, name, member_location(path, name, number), True)
        for number, name in enumerate(kept, 1)
    ]


def _download(client: Any, bucket: str, key: str, shown: str) -> IO[bytes]:
    with _s3_errors(shown):
        return spool(client.get_object(Bucket=bucket, Key=key)["Body"], shown)


@contextmanager
def _s3_errors(shown: str) -> Iterator[None]:
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except ClientError as error:
        raise FileError(shown, f"S3 answered {error.response['Error']['Code']}") from None
    except BotoCoreError as error:
        raise FileError(shown, f"S3 can't be used ({type(error).__name__})") from None
