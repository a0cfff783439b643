"""What each MLflow run notes of the machine: its hardware, and the process that owns the run."""

import os
import platform
import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...storage.workspace import home_path
from ..artifacts import SCRATCH, is_in_use
from ..store import Store

OWNER_VARIABLE = "RADSUM_OWNER"  # A scratch folder that `radsum run` holds for as long as it lives.
_OWNER_TAG = "radsum.owner"
_HARDWARE_TAG = "radsum.hardware."
# The instruction sets by which the numerical libraries choose their kernels.
_INSTRUCTIONS = ("avx2", "avx512f", "avx512_vnni", "avx512_bf16", "amx_bf16", "sve", "bf16")


def hardware() -> dict[str, str]:
    """What can change the last bits of a training's result."""
    cpu = _text(Path("/proc/cpuinfo")).partition("\n\n")[0]
    cards = sorted(Path("/proc/driver/nvidia/gpus").glob("*/information"))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return {
        "processor": _value(cpu, "model name") or platform.machine(),
        "instructions": " ".join(each for each in _INSTRUCTIONS if each in cpu.split()) or "none",
        "threads": os.environ.get("OMP_NUM_THREADS") or str(cores),
        "GPUs": ", ".join(_value(_text(card), "Model") for card in cards) or "none",
    }


def machine_tags() -> dict[str, str]:
    tags = {_HARDWARE_TAG + name: value for name, value in hardware().items()}
    if folder := os.environ.get(OWNER_VARIABLE):
        tags[_OWNER_TAG] = f"{socket.gethostname()}:{folder}"
    return tags


def recorded_hardware(tags: Mapping[str, str]) -> dict[str, str]:
    noted = (name for name in tags if name.startswith(_HARDWARE_TAG))
    return {name.removeprefix(_HARDWARE_TAG): tags[name] for name in noted}


def owner_is_gone(store: Store, tags: Mapping[str, str]) -> bool:
    """False where that can't be seen from here, as for a run on another machine."""
    host, _, folder = tags.get(_OWNER_TAG, "").partition(":")
    if folder and store.is_embedded:  # Containers that share a home differ in name and mounts.
        return not is_in_use(home_path() / SCRATCH / Path(folder).name)
    return host == socket.gethostname() and not is_in_use(Path(folder))


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text()
    return ""


def _value(text: str, key: str) -> str:
    match = re.search(rf"^{key}\s*:\s*(.*)$", text, re.MULTILINE)
    return match[1].strip() if match else ""
