"""Converts trained models to the form that is scored and served."""

import json
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.converters import TransformersConverter

from ...inference.backends.decoder import DECODER_STEP_FILE, EMBEDDINGS_FILE, ENCODER_FILE
from ...inference.backends.general.prompt import PROMPT_FILE, TextEncoder
from ...inference.backends.generator import BACKEND_FILE, SHARED_TOKENS_FILE, Backend
from ...inference.backends.inputs import load_tokenizer, tidy
from ...inference.backends.runtime import LIMITS_FILE
from ...inference.clinical.words import shared_terms
from ...report import Report
from ..architectures.pretrained import load_weights
from ..architectures.summarizer import load_summarizer
from .general import export_general
from .graphs import decoder_step_graph, encoder_graph

_OFTEN = 4
_LENGTHS_SERVED = 0.995


class _Converter(TransformersConverter):  # type: ignore[misc]
    def load_model(self, model_class: Any, folder: str, **_: object) -> Any:
        return load_weights(model_class, Path(folder))


def export_summarizer(
    trained: Path,
    folder: Path,
    reports: Iterable[Report],
    input_tokens: int,
    bundle: Path | None = None,
) -> None:
    """It can write tokens that impressions share, and those of the report that it reads.

    An adapter's base model is stored once for the whole `bundle`, or else in `folder`.
    """
    encoder, lengths = TextEncoder(load_tokenizer(trained)), []

    def tokens_of(report: Report) -> list[int]:
        (tokens,) = encoder.encode([tidy(report.impression)])
        lengths.append(len(tokens))
        return tokens

    shared = shared_terms(reports, tokens_of)
    _export_seq2seq(trained, folder, bundle or folder, shared, lengths, input_tokens)


def export_writer(
    trained: Path,
    folder: Path,
    pairs: Iterable[tuple[str, str]],
    input_tokens: int,
    bundle: Path | None = None,
) -> None:
    """It can write the tokens of the sentence that it reads, and those that lines often add."""
    encoded = list(map(TextEncoder(load_tokenizer(trained)).encode, pairs))
    added = Counter(token for sentence, line in encoded for token in set(line) - set(sentence))
    shared = [token for token, count in added.items() if count >= _OFTEN]
    lengths = [len(line) for _, line in encoded]
    _export_seq2seq(trained, folder, bundle or folder, shared, lengths, input_tokens)


def export_classifier(trained: Path, folder: Path, input_tokens: int) -> None:
    _Converter(str(trained)).convert(str(folder), quantization="int8")
    for weights in trained.glob("*.npy"):  # The head, and the reader's linear half.
        shutil.copy(weights, folder)
    _add_tokenizer(trained, folder, input_tokens=input_tokens)


def _export_seq2seq(
    trained: Path,
    folder: Path,
    bundle: Path,
    shared: Iterable[int],
    lengths: Sequence[int],
    input_tokens: int,
) -> None:
    folder.mkdir(parents=True)
    output_tokens = int(np.quantile(lengths or [0], _LENGTHS_SERVED)) + 2
    if (trained / PROMPT_FILE).is_file():  # Its prompt holds its position limits.
        backend = export_general(trained, folder, bundle)
    else:
        backend, positions = Backend(name="onnx"), _export_onnx(trained, folder)
        input_tokens = min(input_tokens, positions)
        output_tokens = min(output_tokens, positions - 2)
    (folder / BACKEND_FILE).write_text(backend.model_dump_json())
    stop = load_tokenizer(trained).token_to_id(".")
    np.save(folder / SHARED_TOKENS_FILE, sorted({stop, *shared}))
    _add_tokenizer(trained, folder, input_tokens=input_tokens, output_tokens=output_tokens)


def _export_onnx(trained: Path, folder: Path) -> int:
    """In int8. Gives the number of the model's positions."""
    bart = load_summarizer(trained)
    (folder / ENCODER_FILE).write_bytes(encoder_graph(bart))
    (folder / DECODER_STEP_FILE).write_bytes(decoder_step_graph(bart))
    np.save(folder / EMBEDDINGS_FILE, bart.lm_head.weight.detach().half().numpy())
    return int(bart.config.max_position_embeddings)


def _add_tokenizer(trained: Path, folder: Path, **limits: int) -> None:
    shutil.copy(trained / "tokenizer.json", folder)
    (folder / LIMITS_FILE).write_text(json.dumps(limits))
