"""How the ensemble routes, writes and chooses."""

from typing import Literal

from pydantic import Field, PositiveInt

from ..schema import Frozen
from .backends.settings import DecodingSettings


class EnsembleSettings(Frozen):
    decoding: DecodingSettings = DecodingSettings()
    reranker: Literal["expectation", "far", "beam"] = "expectation"
    check: bool = True
    stock_threshold: float | None = Field(
        0.5, gt=0, description="The expected ROUGE at which a stock impression needs no beams."
    )
    findings_threshold: PositiveInt | None = Field(
        2, description="The count of chosen findings at which their own lines need no beams."
    )
    list_numbers: Literal["keep", "remove"] = "keep"
    route_threshold: float = Field(0.7, gt=0, le=1)
