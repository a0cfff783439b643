"""Converts trained models to the int8 form that is scored and served."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ctranslate2.converters import TransformersConverter

from ..clinical.words import shared_terms
from ..data.report import Report
from .inputs import load_tokenizer, tidy, token_names
from .pretrained import load_weights
from .runtime import HEAD_FILE, LIMITS_FILE

_SPACE = "Ġ"


class _Converter(TransformersConverter):  # type: ignore[misc]
    def load_model(self, model_class: Any, folder: str, **_: object) -> Any:
        model = load_weights(model_class, Path(folder))
        # The converter reads this old field, which BART's own config no longer defines.
        model.config.normalize_before = False
        return model


def export_summarizer(
    trained: Path, folder: Path, reports: Iterable[Report], input_tokens: int
) -> None:
    """It can write tokens that impressions share, and those of the report that it reads."""
    _convert(trained, folder, input_tokens)
    tokenizer = load_tokenizer(trained)

    def spelled(texts: Sequence[str]) -> list[list[str]]:
        return token_names(tokenizer, texts, framed=False)

    def lines() -> Iterator[str]:
        shared = shared_terms(reports, lambda report: spelled([tidy(report.impression)])[0])
        yield "\t" + " ".join(["</s>", ".", *shared])
        for token in sorted(tokenizer.get_vocab(with_added_tokens=False)):
            # A copied word may start a sentence in one text and not in the other.
            word = token[1:] if token.startswith(_SPACE) and token[1:].isalpha() else ""
            cases = spelled([word.lower(), word.capitalize()]) if word.isascii() and word else []
            if token not in ("<s>", "<pad>", "<mask>"):
                yield f"{token}\t{' '.join(sorted({token}.union(*cases)))}"

    (folder / "vmap.txt").write_text("\n".join(lines()) + "\n", encoding="utf-8")


def export_classifier(trained: Path, folder: Path, input_tokens: int) -> None:
    _convert(trained, folder, input_tokens)
    shutil.copy(trained / HEAD_FILE, folder)


def _convert(trained: Path, folder: Path, input_tokens: int) -> None:
    _Converter(str(trained)).convert(str(folder), quantization="int8")
    shutil.copy(trained / "tokenizer.json", folder)
    (folder / LIMITS_FILE).write_text(json.dumps({"input_tokens": input_tokens}))
