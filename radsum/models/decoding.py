"""How a summarizer searches. A bundle stores these, so a base model's own never apply."""

from pydantic import NonNegativeInt, PositiveInt

from ..schema import Frozen


class DecodingSettings(Frozen):
    beams: PositiveInt = 10
    length_penalty: float = 0.8
    max_tokens: PositiveInt = 64
    no_repeat_ngram: NonNegativeInt = 4
