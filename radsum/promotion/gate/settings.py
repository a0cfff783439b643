"""The ensemble gate's margins and least counts."""

from typing import Literal

from pydantic import Field

from ...data.validation.settings import DataChecks
from ...registry.refs import Approval
from ...schema import Frozen


class Margins(Frozen):
    """The largest loss to accept on each score, when it is judged on 100 cases."""

    rouge: float = Field(default=0.07, ge=0, le=1)
    factual_f1: float = Field(default=0.10, ge=0, le=1)
    omitted: float = Field(default=0.12, ge=0, le=1)
    unsupported: float = Field(default=0.10, ge=0, le=1)


class PromotionSettings(Frozen):
    approval: Approval = Field(
        default="automatic",
        description="With manual, a person promotes what passes. With second_person, from then on "
        "it must be someone who did not start the run.",
    )
    margins: Margins = Margins()
    least_margin: float = Field(
        default=0.01,
        ge=0,
        le=1,
        description="Margins narrow with the root of the count, down to this.",
    )
    confidence: float = Field(default=0.95, gt=0.5, lt=1, description="Of each one-sided bound.")
    harm_confidence: float = Field(
        default=0.999,
        gt=0.5,
        lt=1,
        description="That a loss is no chance. It is high because dozens of checks are made.",
    )
    resamples: int = Field(default=2000, ge=100, le=100_000)
    min_reports: int = Field(default=30, ge=1, description="Fewer test reports in all is no pass.")
    min_source_reports: int = Field(
        default=10, ge=1, description="Smaller groups are not judged alone."
    )
    min_fresh_reports: int = Field(
        default=10,
        ge=0,
        description="Once reports are drafted, with fewer only a person can promote.",
    )
    min_conditions: int = Field(default=20, ge=1, description="Rarer conditions are pooled.")
    baseline_lead: float = Field(
        default=0.0,
        ge=-1,
        le=1,
        description="The least ROUGE-L lead on the constant baseline.",
    )
    max_length_ratio: float = Field(
        default=2.25, gt=0, description="The drafts' words over the references'."
    )
    cases: str | None = Field(default=None, description="Your own safety cases, as JSON Lines.")
    bundled_cases: Literal["all", "chest", "none"] = "all"
    data_checks: DataChecks = DataChecks()
