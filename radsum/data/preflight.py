"""What can be checked about the inputs in a moment, before a run starts."""

import shutil
import sys
from itertools import islice
from pathlib import Path

from ..errors import InputError
from .limits import FileError
from .locations import STDIN, list_files
from .readers import read_files
from .settings import DataSettings
from .validation.expectations import team_expectations


def input_paths(settings: DataSettings) -> list[str]:
    return [*settings.sources.values(), *settings.tests.values(), *settings.corpus]


def check_paths(settings: DataSettings) -> None:
    """Every path is there, and each source and test set begins as a supported format does."""
    for path in input_paths(settings):
        if path == STDIN:
            continue
        files = list_files(path)
        if path not in settings.corpus and not list(islice(read_files(files, settings.read), 1)):
            raise FileError(path, "it holds no reports")
    if settings.expectations:
        team_expectations(settings.expectations)


def with_stdin_saved(settings: DataSettings, folder: Path) -> DataSettings:
    """A run's steps are other processes, so they read stdin from a copy in a private folder."""
    uses = input_paths(settings).count(STDIN)
    if uses > 1:
        raise InputError("Only one input can come from stdin (-).")
    if not uses:
        return settings
    copy = folder / "stdin"
    with copy.open("wb") as file:
        shutil.copyfileobj(sys.stdin.buffer, file)

    def saved(path: str) -> str:
        return str(copy) if path == STDIN else path

    return settings.model_copy(
        update={
            "sources": {name: saved(path) for name, path in settings.sources.items()},
            "tests": {name: saved(path) for name, path in settings.tests.items()},
            "corpus": tuple(map(saved, settings.corpus)),
        }
    )
