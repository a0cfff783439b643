"""How a summarizer searches. A bundle stores these, so a base model's own never apply."""

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from ...schema import Frozen


class DecodingSettings(Frozen):
    beams: PositiveInt = Field(10, description="The number of beams.")
    margin: PositiveFloat | None = Field(
        3, description="A beam this far below the best, in log probability, is dropped."
    )
    length_penalty: float = Field(
        0.8, description="The power of the length by which a beam's score is divided."
    )
    max_tokens: PositiveInt | None = Field(
        None, description="The most tokens to write. By default what the source's impressions need."
    )
    no_repeat_ngram: NonNegativeInt = Field(
        4, description="No run of this many tokens is written twice; 0 allows it."
    )
