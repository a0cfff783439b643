"""Converts trained models to the int8 form that is scored and served."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.converters import TransformersConverter

from ...inference.backends.decoder import (
    EMBEDDINGS_FILE,
    READER_FILE,
    SHARED_TOKENS_FILE,
    WRITER_FILE,
)
from ...inference.backends.inputs import load_tokenizer, tidy, token_ids
from ...inference.backends.runtime import HEAD_FILE, LIMITS_FILE
from ...inference.clinical.words import shared_terms
from ...report import Report
from ..architectures.pretrained import load_weights
from ..architectures.summarizer import load_summarizer
from .graphs import reader_graph, writer_graph


class _Converter(TransformersConverter):  # type: ignore[misc]
    def load_model(self, model_class: Any, folder: str, **_: object) -> Any:
        return load_weights(model_class, Path(folder))


def export_summarizer(
    trained: Path, folder: Path, reports: Iterable[Report], input_tokens: int
) -> None:
    """It can write tokens that impressions share, and those of the report that it reads."""
    bart, tokenizer = load_summarizer(trained), load_tokenizer(trained)
    folder.mkdir(parents=True)
    (folder / READER_FILE).write_bytes(reader_graph(bart))
    (folder / WRITER_FILE).write_bytes(writer_graph(bart))
    np.save(folder / EMBEDDINGS_FILE, bart.lm_head.weight.detach().half().numpy())
    shared = shared_terms(
        reports, lambda report: token_ids(tokenizer, [tidy(report.impression)], framed=False)[0]
    )
    np.save(folder / SHARED_TOKENS_FILE, sorted({tokenizer.token_to_id("."), *shared}))
    _add_tokenizer(trained, folder, min(input_tokens, bart.config.max_position_embeddings))


def export_classifier(trained: Path, folder: Path, input_tokens: int) -> None:
    _Converter(str(trained)).convert(str(folder), quantization="int8")
    shutil.copy(trained / HEAD_FILE, folder)
    _add_tokenizer(trained, folder, input_tokens)


def _add_tokenizer(trained: Path, folder: Path, input_tokens: int) -> None:
    shutil.copy(trained / "tokenizer.json", folder)
    (folder / LIMITS_FILE).write_text(json.dumps({"input_tokens": input_tokens}))
