"""How the ensemble routes, writes and chooses."""

from typing import Literal

from pydantic import Field, PositiveInt

from ..schema import Frozen
from .backends.settings import DecodingSettings


class EnsembleSettings(Frozen):
    decoding: DecodingSettings = Field(
        DecodingSettings(), description="The summarizers' beam search."
    )
    reranker: Literal["expectation", "far", "beam"] = Field(
        "expectation", description="How the best candidate impression is chosen."
    )
    check: bool = Field(
        True, description="Verify each draft against its findings. Turn off only for experiments."
    )
    stock_threshold: float | None = Field(
        0.5,
        gt=0,
        description="The expected ROUGE at which a stock impression is used without decoding.",
    )
    findings_threshold: PositiveInt | None = Field(
        2, description="With this many chosen findings, their own lines are used without decoding."
    )
    list_numbers: Literal["keep", "remove"] = Field(
        "keep", description="What to do with the numbers of a numbered impression."
    )
    route_threshold: float = Field(
        0.7,
        gt=0,
        le=1,
        description="Below this confidence of the router, a report's source is unknown.",
    )
