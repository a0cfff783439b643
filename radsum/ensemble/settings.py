"""How the ensemble routes, writes and chooses."""

from typing import Literal

from pydantic import Field

from ..models.decoding import DecodingSettings
from ..schema import Frozen


class EnsembleSettings(Frozen):
    decoding: DecodingSettings = DecodingSettings()
    reranker: Literal["expectation", "far", "beam"] = "expectation"
    check: bool = True
    list_numbers: Literal["keep", "remove"] = "keep"
    route_threshold: float = Field(0.7, gt=0, le=1)
