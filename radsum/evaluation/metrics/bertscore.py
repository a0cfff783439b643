"""BERTScore F1 (Zhang et al., 2020), without IDF weights or baseline rescaling."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...progress import Progress
from ...training.base_models.find import BaseModel, find_base_model
from ..settings import BertScoreSettings

_Vectors = NDArray[np.float32]  # One unit vector per token, the two special tokens included.

_PAIRS_AT_ONCE = 512
_BATCH = 32
_MAX_TOKENS = 512


def find_encoder(settings: BertScoreSettings) -> BaseModel:
    base = find_base_model(settings.encoder)
    config = json.loads((base.folder / "config.json").read_text(encoding="utf-8"))
    layers = config.get("num_hidden_layers") or config.get("n_layers")  # DistilBERT's name for it.
    if layers and settings.layer > layers:
        raise InputError(
            f"evaluation.bertscore.layer is {settings.layer}, "
            f"but {settings.encoder} has {layers} layers."
        )
    return base


class BertScore:
    def __init__(self, settings: BertScoreSettings) -> None:
        import torch
        from transformers import AutoModel, AutoTokenizer
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        base = find_encoder(settings)
        self._tokenizer = AutoTokenizer.from_pretrained(base.folder)
        self._encoder = AutoModel.from_pretrained(base.folder)
        # In other encoders a final norm would follow the new last layer, and change its states.
        if self._encoder.config.model_type in ("bert", "roberta"):
            del self._encoder.encoder.layer[settings.layer :]
        self._encoder.to("cuda" if torch.cuda.is_available() else "cpu")
        self._layer = settings.layer
        self.signature = (
            f"encoder:{settings.encoder}@{base.revision[:12]}|layer:{settings.layer}"
            "|idf:no|rescaled:no"
        )

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """F1 of each (reference, output). A text is embedded once and kept until its last use."""
        order = sorted(range(len(pairs)), key=pairs.__getitem__)
        last_use = {text: index for index, row in enumerate(order) for text in pairs[row]}
        progress = Progress("BERTScore", len(pairs))
        found = [0.0] * len(pairs)
        vectors: dict[str, _Vectors] = {}
        for start in range(0, len(order), _PAIRS_AT_ONCE):
            rows = order[start : start + _PAIRS_AT_ONCE]
            vectors = {text: kept for text, kept in vectors.items() if last_use[text] >= start}
            new = {text for row in rows for text in pairs[row]} - vectors.keys()
            vectors.update(self._embed(sorted(new, key=lambda text: (len(text), text))))
            for row in rows:
                found[row] = _greedy_f1(*(vectors[text] for text in pairs[row]))
            progress.advance(len(rows))
        return found

    def _embed(self, texts: Sequence[str]) -> Iterator[tuple[str, _Vectors]]:
        import torch

        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            # With a space before it, byte-level BPE reads the first word like any other.
            tokens = self._tokenizer(
                [f" {text.strip()}".rstrip() for text in batch],
                padding=True,
                truncation=True,
                max_length=min(_MAX_TOKENS, self._tokenizer.model_max_length),
                return_tensors="pt",
            ).to(self._encoder.device)
            with torch.inference_mode():
                states = self._encoder(**tokens, output_hidden_states=True).hidden_states
                unit = torch.nn.functional.normalize(states[self._layer].float(), dim=-1)
                rows = zip(unit, tokens["attention_mask"].bool(), strict=True)
                embedded = [row[real].cpu().numpy() for row, real in rows]
            yield from zip(batch, embedded, strict=True)


def _greedy_f1(reference: _Vectors, output: _Vectors) -> float:
    if len(reference) <= 2 or len(output) <= 2:
        return 0.0
    # The special tokens can be matched, but are not scored themselves.
    similarity = output @ reference.T
    precision = similarity.max(axis=1)[1:-1].mean()
    recall = similarity.max(axis=0)[1:-1].mean()
    return float(2 * precision * recall / (precision + recall))
