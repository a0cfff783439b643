"""The ensemble gate's margins and least counts."""

from typing import Literal

from pydantic import Field

from ..schema import Frozen


class Margins(Frozen):
    """The largest loss to accept on each score, when it is judged on 100 cases."""

    rouge: float = Field(0.07, ge=0, le=1)
    factual_f1: float = Field(0.10, ge=0, le=1)
    omitted: float = Field(0.12, ge=0, le=1)
    unsupported: float = Field(0.10, ge=0, le=1)


class PromotionSettings(Frozen):
    approval: Literal["automatic", "manual"] = "automatic"
    margins: Margins = Margins()
    least_margin: float = Field(
        0.01, ge=0, le=1, description="Margins narrow with the root of the count, down to this."
    )
    confidence: float = Field(0.95, gt=0.5, lt=1, description="Of each one-sided bound.")
    resamples: int = Field(2000, ge=100, le=100_000)
    min_reports: int = Field(30, ge=1, description="Fewer test reports in all is no pass.")
    min_source_reports: int = Field(10, ge=1, description="Smaller sources are pooled.")
    min_conditions: int = Field(20, ge=1, description="Rarer conditions are pooled.")
    recent_share: float = Field(
        0.25, gt=0, le=1, description="This newest share of the dated reports is also judged alone."
    )
    baseline_lead: float = Field(
        0.0, ge=-1, le=1, description="A first model's least ROUGE-L lead on the constant baseline."
    )
