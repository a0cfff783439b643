"""Exports a model for the general back end, which serves the trained files as they are."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from ...inference.backends.general.prompt import PROMPT_FILE
from ...inference.backends.generator import Backend
from ...storage.digests import file_digest, json_digest
from ..base_models.families import ADAPTER_CONFIG_FILE, base_of_adapter
from ..base_models.find import WEIGHT_FILES

BASES_FOLDER = "bases"
_CONFIG = "config.json"
_WEIGHTS = (*WEIGHT_FILES, "model.safetensors.index.json")


def export_general(trained: Path, folder: Path, bundle: Path) -> Backend:
    """Adapters of one base model share one copy of it in the bundle, so serving needs no hub."""
    base = base_of_adapter(trained)
    if not base:
        _copy(trained, [PROMPT_FILE, _CONFIG, *_WEIGHTS], folder)
        return Backend(name="transformers")
    _copy(trained, [PROMPT_FILE, ADAPTER_CONFIG_FILE, "adapter_model.safetensors"], folder)
    # The adapter's copy of the config has the type to compute in.
    name = json_digest([base.revision, file_digest(trained / _CONFIG)])[:16]
    shared = bundle / BASES_FOLDER / name
    if not shared.exists():
        shared.mkdir(parents=True)
        _copy(base.folder, _WEIGHTS, shared)
        _copy(trained, [_CONFIG], shared)
    return Backend(name="transformers", base=os.path.relpath(shared, folder))


def _copy(source: Path, patterns: Iterable[str], folder: Path) -> None:
    for pattern in patterns:
        for path in source.glob(pattern):
            shutil.copyfile(path, folder / path.name)
