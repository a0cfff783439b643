"""A model's files in MLflow's artifact store, put and got with as few copies as can be."""

import fcntl
import importlib.metadata
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..errors import RadsumError
from ..inference.backends.generator import libraries_for
from ..storage import digests
from ..storage.workspace import MissingError, disk_errors, home_folder, home_path
from . import pyfunc_model
from .pyfunc_model import CARRIED, FILES
from .relocation import ARTIFACTS, local_path
from .store import Store

CACHE = "cache"
SCRATCH = "scratch"
_LOCK = ".lock"
_REQUIREMENTS = ("mlflow", "ctranslate2", "numpy", "onnxruntime", "pydantic", "tokenizers")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Private, and on the embedded store's own disk, so that files can be linked into it.

    A lock beside it is held for as long as its process lives, however that ends.
    """
    folder = home_folder(SCRATCH) / os.urandom(8).hex()
    with ExitStack() as cleanup:
        with disk_errors(folder.parent):
            lock = cleanup.enter_context(folder.with_suffix(_LOCK).open("xb"))
            cleanup.callback(remove_scratch, folder)
            fcntl.flock(lock, fcntl.LOCK_EX)
            folder.mkdir(mode=0o700)
        yield folder


def abandoned_scratch() -> Iterator[Path]:
    """The folders of killed processes. They may hold reports as plain text."""
    folders = sorted((home_path() / SCRATCH).glob("*/"))
    return (folder for folder in folders if not is_in_use(folder))


def is_in_use(scratch: Path) -> bool:
    """Whether the process that made this scratch folder still holds it."""
    with disk_errors(scratch.parent), suppress(FileNotFoundError):
        try:
            with scratch.with_suffix(_LOCK).open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def remove_scratch(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.with_suffix(_LOCK).unlink()


def put_files(store: Store, uri: str, files: Mapping[str, Path]) -> None:
    """On a local store, files that radsum owns are linked rather than copied."""
    root, repository = local_path(store.located(uri)), store.artifacts(uri)
    ours = (home_folder(SCRATCH), home_folder(ARTIFACTS))
    for name, source in files.items():
        if root is None:
            repository.log_artifact(str(source), name.rpartition("/")[0] or None)
            continue
        target = root / name
        with disk_errors(root):
            target.parent.mkdir(parents=True, exist_ok=True)
            if any(source.resolve().is_relative_to(folder) for folder in ours):
                with suppress(OSError):
                    target.hardlink_to(source.resolve())
            if not target.exists():
                shutil.copyfile(source, target)


def write_text(store: Store, uri: str, name: str, text: str) -> None:
    with scratch_folder() as folder, disk_errors(folder):
        (folder / name).write_text(text, encoding="utf-8")
        store.artifacts(uri).log_artifact(str(folder / name))


def read_bytes(store: Store, uri: str, name: str) -> bytes:
    with opened(store, uri, name) as path:
        if not path.is_file():
            raise MissingError(f"MLflow has no {name} at {uri}.")
        return path.read_bytes()


@contextmanager
def opened(store: Store, uri: str, name: str = "") -> Iterator[Path]:
    """A stored file or folder: where it lies, or else downloaded for a while. It may be absent."""
    if root := local_path(store.located(uri)):
        yield root / name
        return
    repository = store.artifacts(uri)
    with scratch_folder() as folder:
        if not name or name in (each.path for each in repository.list_artifacts("")):
            repository.download_artifacts(name, str(folder))
        yield folder / name


def verified_folder(store: Store, uri: str, digest: str, what: str) -> Path:
    """A model's folder on this machine. A server's is kept in RADSUM_HOME for the next time."""
    kept = None if local_path(uri) else home_folder(CACHE) / digest
    if kept and kept.exists():
        if digests.folder_digest(kept) == digest:
            kept.touch()
            return kept
        shutil.rmtree(kept, ignore_errors=True)
    with opened(store, uri, FILES) as folder:
        if not folder.is_dir():
            raise MissingError(f"The files of {what} are gone. Run `radsum audit`.")
        if digests.folder_digest(folder) != digest:
            raise RadsumError(f"The files of {what} don't match its digest. Run `radsum audit`.")
        if kept and not kept.exists():
            with suppress(OSError):  # Another process may have kept it first.
                folder.rename(kept)
        return kept or folder


def write_pyfunc(folder: Path, bundle: Path) -> None:
    """MLflow's wrapper. It has no signature, because MLflow quotes input that breaks one."""
    import mlflow.pyfunc

    # An index has no torch==2.13.0+cpu.
    needed = {
        name: importlib.metadata.version(name).partition("+")[0]
        for name in (*_REQUIREMENTS, *libraries_for(bundle))
    }
    mlflow.pyfunc.save_model(
        str(folder),
        python_model=pyfunc_model.__file__,
        pip_requirements=[f"{name}=={version}" for name, version in needed.items()],
        signature=False,
    )
    for name in CARRIED:
        shutil.copy(str(importlib.import_module(f"radsum.{name}").__file__), folder)
