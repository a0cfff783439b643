"""How a summarizer searches. A bundle stores these, so a base model's own never apply."""

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from ...schema import Frozen


class DecodingSettings(Frozen):
    beams: PositiveInt = 10
    margin: PositiveFloat | None = Field(
        3, description="A beam this far below the best, in log probability, is dropped."
    )
    length_penalty: float = 0.8
    max_tokens: PositiveInt | None = Field(
        None, description="By default what the source's own longest impressions need."
    )
    no_repeat_ngram: NonNegativeInt = 4
