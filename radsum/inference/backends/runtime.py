"""Runs an exported classifier on CTranslate2. Serving needs neither torch nor transformers."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .inputs import load_tokenizer, token_ids

HEAD_FILE = "head.npy"
LIMITS_FILE = "limits.json"

_TOKENS_IN_BATCH = 384
_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # v2, then v1.


def cores() -> int:
    """`OMP_NUM_THREADS`, or else the cores that this process may use, within its CPU quota."""
    if threads := os.environ.get("OMP_NUM_THREADS"):
        return int(threads)
    count = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    for names in _QUOTA_FILES:
        with suppress(OSError):
            quota, period = " ".join((_CGROUP / name).read_text() for name in names).split()
            if quota.isdigit():  # No limit is "max" or "-1".
                return min(count, math.ceil(int(quota) / int(period)))
    return count


def limits(folder: Path) -> dict[str, int]:
    return dict(json.loads((folder / LIMITS_FILE).read_text()))


def limited_tokenizer(folder: Path) -> Any:
    return load_tokenizer(folder, limits(folder)["input_tokens"])


class Classifier:
    """Only texts of one length share a batch, so nothing is padded and it is batch-invariant.

    It stays on the CPU: CTranslate2 would take any GPU, then fail unless CUDA 12 is installed.
    """

    def __init__(self, folder: Path) -> None:
        import ctranslate2

        self._tokenizer = limited_tokenizer(folder)
        self._encoder = ctranslate2.Encoder(str(folder), inter_threads=cores(), intra_threads=1)
        self._head = np.load(folder / HEAD_FILE)

    def logits(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Of as much of each text as the token limit allows."""
        return self._run(token_ids(self._tokenizer, texts, framed=True))

    def window_logits(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """Of each whole text: a row for each of its overlapping windows."""
        encodings = self._tokenizer.encode_batch_fast([f" {text}" for text in texts])
        windows = [[each, *each.overflowing] for each in encodings]
        logits = self._run([window.ids for each in windows for window in each])
        return np.split(logits, np.cumsum([len(each) for each in windows], dtype=int))[:-1]

    def _run(self, sequences: Sequence[list[int]]) -> NDArray[np.float32]:
        by_length = defaultdict(list)
        for index, tokens in enumerate(sequences):
            by_length[len(tokens)].append(index)
        batches = [
            indices[start : start + size]
            for length, indices in sorted(by_length.items(), reverse=True)
            for size in [math.ceil(_TOKENS_IN_BATCH / length)]
            for start in range(0, len(indices), size)
        ]
        logits = np.empty((len(sequences), self._head.shape[1]), np.float32)

        def run(indices: list[int]) -> None:
            output = self._encoder.forward_batch([sequences[index] for index in indices])
            for index, hidden in zip(indices, np.array(output.last_hidden_state), strict=True):
                logits[index] = hidden[0] @ self._head[:-1] + self._head[-1]

        with ThreadPoolExecutor(self._encoder.num_encoders) as pool:
            list(pool.map(run, batches))
        return logits
