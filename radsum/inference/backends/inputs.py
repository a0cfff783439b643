"""How a report becomes tokens. Training and serving both use this."""

import re
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

_SENTENCE_START = re.compile(r"(?:^|[.:] )[a-z]")
_STRAY_STOPS = re.compile(r"\.(?: ?\.)+")


def tidy(text: str) -> str:
    """One line in sentence case: capitals and doubled stops would cost tokens and beams."""
    text = _STRAY_STOPS.sub(".", " ".join(text.split()))
    if text.isupper():
        return _SENTENCE_START.sub(lambda match: match[0].upper(), text.lower())
    return text


def model_input(findings: str, background: str = "") -> str:
    """The background comes last, so that it is what a token limit cuts first."""
    return f"{tidy(findings)} || {tidy(background)}" if background else tidy(findings)


def load_tokenizer(folder: Path, max_tokens: int | None = None) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if max_tokens:
        tokenizer.enable_truncation(max_tokens, stride=max_tokens // 4)
    # "</s>" in a report is text, not a control token.
    tokenizer.encode_special_tokens = True
    return tokenizer


def token_ids(tokenizer: Tokenizer, texts: Sequence[str], *, framed: bool) -> list[list[int]]:
    """The leading space gives a first word the tokens that it has anywhere else."""
    spaced = [f" {text}" for text in texts]
    return [item.ids for item in tokenizer.encode_batch_fast(spaced, add_special_tokens=framed)]
