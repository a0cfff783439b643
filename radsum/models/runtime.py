"""Runs exported models on CTranslate2. Serving needs neither torch nor transformers."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from .decoding import DecodingSettings
from .inputs import load_tokenizer, token_ids, token_names

HEAD_FILE = "head.npy"
LIMITS_FILE = "limits.json"


class Hypothesis(NamedTuple):
    text: str
    log_probability: float


def _placement() -> dict[str, Any]:
    """Each report is decoded alone, so its neighbours can never change its impression."""
    if ctranslate2.get_cuda_device_count():
        return {"device": "cuda", "inter_threads": 4}
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    cores = len(allowed) if allowed else os.cpu_count() or 1
    workers = int(os.environ.get("OMP_NUM_THREADS", cores))
    return {"device": "cpu", "inter_threads": workers, "intra_threads": 1}


def _tokenizer(folder: Path) -> Any:
    return load_tokenizer(folder, json.loads((folder / LIMITS_FILE).read_text())["input_tokens"])


class Decoder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = _tokenizer(folder)
        self._translator = ctranslate2.Translator(str(folder), **_placement())

    def decode(self, texts: Sequence[str], settings: DecodingSettings) -> list[list[Hypothesis]]:
        """Each text's hypotheses in beam order."""
        sources = token_names(self._tokenizer, texts, framed=True)
        results = self._translator.translate_batch(
            sources,
            target_prefix=[["<s>"]] * len(sources),
            max_batch_size=1,
            beam_size=settings.beams,
            num_hypotheses=settings.beams,
            length_penalty=settings.length_penalty,
            no_repeat_ngram_size=settings.no_repeat_ngram,
            max_decoding_length=settings.max_tokens + 1,
            max_input_length=0,
            use_vmap=True,
            disable_unk=True,
            suppress_sequences=[["<s>", "<s>"]],
            return_scores=True,
            return_end_token=True,
        )
        return [
            [
                Hypothesis(self._text(tokens), score * len(tokens) ** settings.length_penalty)
                for tokens, score in zip(result.hypotheses, result.scores, strict=True)
            ]
            for result in results
        ]

    def _text(self, tokens: list[str]) -> str:
        ended = tokens[-1:] == ["</s>"]
        spoken = [token for token in tokens if token not in ("<s>", "</s>")]
        text: str = self._tokenizer.decoder.decode(spoken).strip()
        # A sentence that the length limit cut could say the opposite of the whole one.
        return text if ended else text[: text.rfind(". ") + 1]


class Classifier:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = _tokenizer(folder)
        self._encoder = ctranslate2.Encoder(str(folder), **_placement())
        self._head = np.load(folder / HEAD_FILE)

    def logits(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with ThreadPoolExecutor(self._encoder.num_encoders) as pool:
            rows = list(pool.map(self._logits, token_ids(self._tokenizer, texts, framed=True)))
        return np.array(rows, dtype=np.float32).reshape(len(texts), self._head.shape[1])

    def _logits(self, tokens: list[int]) -> Any:
        hidden = self._encoder.forward_batch([tokens]).last_hidden_state
        first = np.array(hidden.to_device(ctranslate2.Device.cpu))[0, 0]
        return first @ self._head[:-1] + self._head[-1]
