"""How text is put to a model of any family. Training and serving both use this."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from tokenizers import Tokenizer

from ....schema import Frozen
from ..inputs import token_ids

PROMPT_FILE = "prompt.json"

_IN_WORDS = {
    "<": " less than ",
    ">": " more than ",
    "≤": " at most ",
    "≥": " at least ",
    "~": " about ",
    "≈": " about ",
    "±": " +/- ",
    "^": " to the power ",
    "{": "(",
    "}": ")",
    "\\": "/",
    "\N{MULTIPLICATION SIGN}": " x ",
    "\N{MICRO SIGN}": "u",
    "\N{GREEK SMALL LETTER MU}": "u",
}


class Prompt(Frozen):
    """The tokens around a text. It is stored with the weights, as a template may hold the date."""

    format: Literal[1] = 1
    before: tuple[int, ...]
    after: tuple[int, ...]
    decoder_start: tuple[int, ...]  # Empty for a decoder-only model, which goes on from `after`.
    end: int
    # The most tokens that the model's positions leave for the text, and for what is written.
    source_room: int
    target_room: int

    @classmethod
    def read(cls, folder: Path) -> "Prompt":
        return cls.model_validate_json((folder / PROMPT_FILE).read_bytes())

    def around(self, source: Sequence[int]) -> list[int]:
        return [*self.before, *source[: self.source_room], *self.after]


class TextEncoder:
    """Tokenizes text so that no character is lost, and none becomes a control token.

    T5 has no token for "<", so it would read and write "<5 mm" as "5 mm". Such a character is
    put in words.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        added = tokenizer.get_added_tokens_decoder()
        self._control = {index for index, token in added.items() if token.special}
        self._spelled = cache(self._spell)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        spelled = [" ".join("".join(map(self._spelled, text)).split()) for text in texts]
        encoded = token_ids(self.tokenizer, spelled, framed=False)
        # A SentencePiece vocabulary has "</s>" among its ordinary pieces too.
        return [[token for token in each if token not in self._control] for each in encoded]

    def _spell(self, character: str) -> str:
        unaccented = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
        options = [character, _IN_WORDS.get(character), unaccented * character.isalpha()]
        for option in filter(None, options):
            if self._control.isdisjoint(token_ids(self.tokenizer, [option], framed=False)[0]):
                return option
        return f" {unicodedata.name(character, '').lower()} "
