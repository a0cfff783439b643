"""SHA-256 of files and folders. A registered ensemble carries a copy, so: stdlib only."""

import hashlib
import io
import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO, cast


def bytes_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def json_digest(value: object) -> str:
    return bytes_digest(json.dumps(value, sort_keys=True).encode())


def stream_digest(stream: BinaryIO) -> str:
    return hashlib.file_digest(cast(io.BufferedReader, stream), "sha256").hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return stream_digest(file)


def file_digests(folder: Path) -> dict[str, str]:
    """Each file's digest by relative path. Bytecode is left out: importing a model writes it."""
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    names = sorted(path.as_posix() for path in found if "__pycache__" not in path.parts)
    with ThreadPoolExecutor(4) as pool:
        digests = pool.map(file_digest, (folder / name for name in names))
        return dict(zip(names, digests, strict=True))


def folder_digest(folder: Path) -> str:
    return json_digest(file_digests(folder))


def differing_files(expected: Mapping[str, str], found: Mapping[str, str]) -> list[str]:
    """The files that were changed, removed or added."""
    return sorted(name for name in {*expected, *found} if expected.get(name) != found.get(name))
