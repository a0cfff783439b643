"""Runs an exported classifier on CTranslate2. Serving needs neither torch nor transformers."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .inputs import load_tokenizer, token_ids

HEAD_FILE = "head.npy"
LIMITS_FILE = "limits.json"


def cores() -> int:
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    return int(os.environ.get("OMP_NUM_THREADS", len(allowed) if allowed else os.cpu_count() or 1))


def limits(folder: Path) -> dict[str, int]:
    return dict(json.loads((folder / LIMITS_FILE).read_text()))


def limited_tokenizer(folder: Path) -> Any:
    return load_tokenizer(folder, limits(folder)["input_tokens"])


class Classifier:
    def __init__(self, folder: Path) -> None:
        import ctranslate2

        self._tokenizer = limited_tokenizer(folder)
        self._encoder = ctranslate2.Encoder(str(folder), inter_threads=cores(), intra_threads=1)
        self._head = np.load(folder / HEAD_FILE)

    def logits(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Of as much of each text as the token limit allows."""
        firsts = self._embed(token_ids(self._tokenizer, texts, framed=True))
        rows = np.array([self.head(first) for first in firsts], dtype=np.float32)
        return rows.reshape(len(texts), self._head.shape[1])

    def windows(self, texts: Sequence[str]) -> list[list[NDArray[np.float32]]]:
        """Each whole text's embeddings: one for each window of the token limit."""
        encodings = self._tokenizer.encode_batch_fast([f" {text}" for text in texts])
        windows = [[each, *each.overflowing] for each in encodings]
        firsts = iter(self._embed([window.ids for each in windows for window in each]))
        return [[next(firsts) for _ in each] for each in windows]

    def head(self, embedding: NDArray[np.float32]) -> Any:
        return embedding @ self._head[:-1] + self._head[-1]

    def _embed(self, sequences: Sequence[list[int]]) -> list[NDArray[np.float32]]:
        """One at a time, since padding in a batch would change the result a little."""

        def first(tokens: list[int]) -> Any:
            return np.array(self._encoder.forward_batch([tokens]).last_hidden_state)[0, 0].copy()

        with ThreadPoolExecutor(self._encoder.num_encoders) as pool:
            return list(pool.map(first, sequences))
