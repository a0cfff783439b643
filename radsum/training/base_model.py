"""Finds a base model by name or folder, safetensors only, and pins its revision."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..progress import say
from ..storage.digests import folder_digest

_FILES = ["*.json", "merges.txt", "vocab.txt", "model.safetensors", "model-*.safetensors"]


@dataclass(frozen=True)
class BaseModel:
    folder: Path
    revision: str


def find_base_model(name: str, revision: str | None = None) -> BaseModel:
    folder = Path(name) if Path(name).is_dir() else _download(name, revision)
    if not (folder / "config.json").is_file():
        raise InputError(f"Base model {name} has no config.json.")
    if not any(folder.glob("*.safetensors")):
        raise InputError(
            f"Base model {name} has no safetensors weights. Pickled weights can run code, "
            "so convert them first."
        )
    # The hub's cache names a snapshot's folder after its commit.
    return BaseModel(folder, folder_digest(folder) if folder == Path(name) else folder.name)


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache, utils

    try:
        if not try_to_load_from_cache(name, "config.json", revision=revision):
            say(f"Downloading {name}")
        utils.disable_progress_bars()
        return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Base model {name} is not a folder, and the model hub did not supply it "
            f"({type(error).__name__})."
        ) from None
