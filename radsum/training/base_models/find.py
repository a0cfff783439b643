"""Finds a base model by name or folder, safetensors only, and pins its revision."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ...progress import say
from ...storage.digests import folder_digest

# The config, and every family's tokenizer and chat template.
DESCRIPTION_FILES = ("*.json", "*.jinja", "*.model", "merges.txt", "vocab.txt")
WEIGHT_FILES = ("model.safetensors", "model-*.safetensors")
_COMMIT = re.compile(r"[0-9a-f]{40}")


@dataclass(frozen=True)
class BaseModel:
    folder: Path
    revision: str


def find_base_model(name: str, revision: str | None = None) -> BaseModel:
    """A full commit that is in the hub's cache is found with no network call."""
    is_local = Path(name).is_dir()
    folder = model_folder(name, revision, WEIGHT_FILES)
    if not any(folder.glob("*.safetensors")):
        raise InputError(
            f"Base model {name} has no safetensors weights, and pickled weights can run code. "
            f"Convert them with `radsum convert {shlex.quote(name)} FOLDER`, and use that folder "
            "as the base model."
        )
    # The hub's cache names a snapshot's folder after its commit.
    return BaseModel(folder, folder_digest(folder) if is_local else folder.name)


def model_folder(name: str, revision: str | None, weights: Sequence[str]) -> Path:
    folder = Path(name) if Path(name).is_dir() else _download(name, revision, weights)
    if not (folder / "config.json").is_file():
        raise InputError(f"Base model {name} has no config.json.")
    return folder


def name_of(folder: Path) -> tuple[str, str]:
    """The name and revision by which `find_base_model` finds this folder again."""
    repository = folder.parent.parent.name
    if repository.startswith("models--") and _COMMIT.fullmatch(folder.name):
        return repository.removeprefix("models--").replace("--", "/"), folder.name
    return str(folder.resolve()), folder_digest(folder)


def _download(name: str, revision: str | None, weights: Sequence[str]) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache, utils

    files = {"allow_patterns": [*DESCRIPTION_FILES, *weights], "ignore_patterns": ["*/*"]}
    try:
        if not try_to_load_from_cache(name, "config.json", revision=revision):
            say(f"Downloading {name}")
        utils.disable_progress_bars()
        return Path(snapshot_download(name, revision=revision, **files))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Base model {name} is not a folder, and the model hub did not supply it "
            f"({type(error).__name__})."
        ) from None
