"""Converts trained models to the int8 form that is scored and served."""

import json
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.converters import TransformersConverter

from ...inference.backends.decoder import (
    DECODER_STEP_FILE,
    EMBEDDINGS_FILE,
    ENCODER_FILE,
    SHARED_TOKENS_FILE,
)
from ...inference.backends.inputs import load_tokenizer, tidy, token_ids
from ...inference.backends.runtime import LIMITS_FILE
from ...inference.clinical.words import shared_terms
from ...report import Report
from ..architectures.pretrained import load_weights
from ..architectures.summarizer import load_summarizer
from .graphs import decoder_step_graph, encoder_graph

_OFTEN = 4
_LENGTHS_SERVED = 0.995


class _Converter(TransformersConverter):  # type: ignore[misc]
    def load_model(self, model_class: Any, folder: str, **_: object) -> Any:
        return load_weights(model_class, Path(folder))


def export_summarizer(
    trained: Path, folder: Path, reports: Iterable[Report], input_tokens: int
) -> None:
    """It can write tokens that impressions share, and those of the report that it reads."""
    tokenizer, lengths = load_tokenizer(trained), []

    def tokens_of(report: Report) -> list[int]:
        (tokens,) = token_ids(tokenizer, [tidy(report.impression)], framed=False)
        lengths.append(len(tokens))
        return tokens

    shared = shared_terms(reports, tokens_of)
    _export_seq2seq(trained, folder, shared, lengths, input_tokens)


def export_writer(
    trained: Path, folder: Path, pairs: Iterable[tuple[str, str]], input_tokens: int
) -> None:
    """It can write the tokens of the sentence that it reads, and those that lines often add."""
    tokenizer = load_tokenizer(trained)
    encoded = [token_ids(tokenizer, pair, framed=False) for pair in pairs]
    added = Counter(token for sentence, line in encoded for token in set(line) - set(sentence))
    shared = [token for token, count in added.items() if count >= _OFTEN]
    _export_seq2seq(trained, folder, shared, [len(line) for _, line in encoded], input_tokens)


def export_classifier(trained: Path, folder: Path, input_tokens: int) -> None:
    _Converter(str(trained)).convert(str(folder), quantization="int8")
    for weights in trained.glob("*.npy"):  # The head, and the reader's linear half.
        shutil.copy(weights, folder)
    _add_tokenizer(trained, folder, input_tokens=input_tokens)


def _export_seq2seq(
    trained: Path, folder: Path, shared: Iterable[int], lengths: Sequence[int], input_tokens: int
) -> None:
    bart, stop = load_summarizer(trained), load_tokenizer(trained).token_to_id(".")
    folder.mkdir(parents=True)
    (folder / ENCODER_FILE).write_bytes(encoder_graph(bart))
    (folder / DECODER_STEP_FILE).write_bytes(decoder_step_graph(bart))
    np.save(folder / EMBEDDINGS_FILE, bart.lm_head.weight.detach().half().numpy())
    np.save(folder / SHARED_TOKENS_FILE, sorted({stop, *shared}))
    positions = bart.config.max_position_embeddings
    _add_tokenizer(
        trained,
        folder,
        input_tokens=min(input_tokens, positions),
        output_tokens=min(int(np.quantile(lengths or [0], _LENGTHS_SERVED)) + 2, positions - 2),
    )


def _add_tokenizer(trained: Path, folder: Path, **limits: int) -> None:
    shutil.copy(trained / "tokenizer.json", folder)
    (folder / LIMITS_FILE).write_text(json.dumps(limits))
