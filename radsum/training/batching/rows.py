"""Training examples on disk, and the order in which they are read, in constant memory."""

import json
import math
import mmap
import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SHUFFLE_BLOCK = 1 << 16


def write_rows(path: Path, rows: Iterable[object], most: int | None = None) -> int:
    """Store JSON rows beside an index of their offsets, and return their count."""
    count = 0
    with path.open("wb") as data, path.with_suffix(".index").open("wb") as index:
        index.write(struct.pack("<q", 0))
        for row in islice(rows, most):
            data.write(json.dumps(row).encode() + b"\n")
            index.write(struct.pack("<q", data.tell()))
            count += 1
    return count


class Rows:
    def __init__(self, path: Path) -> None:
        self._offsets = np.memmap(path.with_suffix(".index"), dtype="<i8", mode="r")
        with path.open("rb") as data:
            self._data = mmap.mmap(data.fileno(), 0, access=mmap.ACCESS_READ) if len(self) else b""

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> Any:
        return json.loads(self._data[self._offsets[index] : self._offsets[index + 1]])

    def size(self, index: int) -> int:
        return int(self._offsets[index + 1] - self._offsets[index])


class Order:
    """Maps a step to its examples, so any process can start at any step.

    Epochs join into one stream, which keeps every batch full.
    """

    def __init__(self, rows: Rows, batch_size: int, seed: int) -> None:
        self._rows = rows
        self._batch_size = batch_size
        self._seed = seed

    def batch(self, step: int) -> Sequence[tuple[int, int]]:
        """The step's (epoch, row index) pairs, shortest row first."""
        positions = range(step * self._batch_size, (step + 1) * self._batch_size)
        return sorted(
            map(self._example, positions), key=lambda example: self._rows.size(example[1])
        )

    def _example(self, position: int) -> tuple[int, int]:
        count = len(self._rows)
        epoch, offset = divmod(position, count)
        block, inside = divmod(offset, _SHUFFLE_BLOCK)
        start = block * _SHUFFLE_BLOCK
        shuffled = _permutation(self._seed, epoch, block, min(_SHUFFLE_BLOCK, count - start))
        # The stride spreads each block over the whole corpus.
        return epoch, (start + int(shuffled[inside])) * _stride(count) % count


@lru_cache(maxsize=4)
def _permutation(seed: int, epoch: int, block: int, size: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, epoch, block]).permutation(size)


@lru_cache(maxsize=4)
def _stride(count: int) -> int:
    stride = max(1, round(count * 0.618))
    while math.gcd(stride, count) != 1:
        stride += 1
    return stride
