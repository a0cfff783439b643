"""Converts a model's pickled weights to safetensors, without running any code in them."""

import pickle
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from ...errors import InputError
from .find import DESCRIPTION_FILES, model_folder

_PICKLES = ("pytorch_model.bin", "pytorch_model-*.bin")
_INDEX = "pytorch_model.bin.index.json"


def convert_model(name: str, revision: str | None, target: Path) -> None:
    """`target` must be new. It appears only once it is whole."""
    if target.exists():
        raise InputError(f"{target} exists already. Name a new folder.")
    source = model_folder(name, revision, _PICKLES)
    shards = sorted(path for pattern in _PICKLES for path in source.glob(pattern))
    if not shards:
        raise InputError(f"Base model {name} has no pytorch_model.bin to convert.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent) as scratch:
            folder = Path(scratch) / "model"
            folder.mkdir()
            for path in (path for pattern in DESCRIPTION_FILES for path in source.glob(pattern)):
                shutil.copyfile(path, folder / _renamed(path.name))
            for shard in shards:
                _convert_shard(shard, folder / _renamed(shard.name))
            if (source / _INDEX).is_file():
                (folder / _renamed(_INDEX)).write_text(_renamed((source / _INDEX).read_text()))
            folder.rename(target)
    except OSError as error:
        raise InputError(f"{target}: {error.strerror}.") from None


def _renamed(text: str) -> str:
    return re.sub(r"pytorch_model((?:-\d+-of-\d+)?)\.bin", r"model\1.safetensors", text)


def _convert_shard(shard: Path, target: Path) -> None:
    import torch
    from safetensors.torch import save_file

    try:
        loaded = torch.load(shard, map_location="cpu", weights_only=True)
        # Tied weights share their memory, which safetensors refuses. Loading ties them again.
        tensors = {name: value.contiguous().clone() for name, value in loaded.items()}
    except (pickle.UnpicklingError, RuntimeError, EOFError, AttributeError, KeyError, IndexError):
        raise InputError(f"{shard} is damaged, or holds something other than tensors.") from None
    save_file(tensors, target, metadata={"format": "pt"})
