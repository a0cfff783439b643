"""The ensemble gate's margins and least counts."""

from typing import Literal

from pydantic import Field

from ...data.validation.settings import DataChecks
from ...registry.refs import Approval
from ...schema import Frozen


class Margins(Frozen):
    """The largest loss to accept on each score, when it is judged on 100 cases."""

    rouge: float = Field(default=0.07, ge=0, le=1, description="The margin for ROUGE.")
    factual_f1: float = Field(
        default=0.10, ge=0, le=1, description="The margin for the factual F1 score."
    )
    omitted: float = Field(default=0.12, ge=0, le=1, description="The margin for omitted findings.")
    unsupported: float = Field(
        default=0.10, ge=0, le=1, description="The margin for unsupported findings."
    )


class PromotionSettings(Frozen):
    approval: Approval = Field(
        default="automatic",
        description="With manual, a person promotes what passes. With second_person, from then on "
        "it must be someone who did not start the run.",
    )
    margins: Margins = Field(
        Margins(), description="The largest loss to accept on each score, when judged on 100 cases."
    )
    least_margin: float = Field(
        default=0.01, ge=0, le=1, description="Margins narrow as the test set grows, down to this."
    )
    confidence: float = Field(
        default=0.95, gt=0.5, lt=1, description="The confidence level of each one-sided bound."
    )
    harm_confidence: float = Field(
        default=0.999,
        gt=0.5,
        lt=1,
        description="The confidence at which a loss counts as real; high, as checks are many.",
    )
    resamples: int = Field(
        default=2000, ge=100, le=100_000, description="Bootstrap resamples for the gate's bounds."
    )
    min_reports: int = Field(
        default=30, ge=1, description="A candidate with fewer test reports in all does not pass."
    )
    min_source_reports: int = Field(
        default=10, ge=1, description="A group with fewer test reports is not judged alone."
    )
    min_fresh_reports: int = Field(
        default=10,
        ge=0,
        description="With fewer test reports since drafting began, only a person can promote.",
    )
    min_conditions: int = Field(
        default=20, ge=1, description="Conditions with fewer cases are judged together."
    )
    baseline_lead: float = Field(
        default=0.0,
        ge=-1,
        le=1,
        description="The least ROUGE-L lead on the constant baseline.",
    )
    max_length_ratio: float = Field(
        default=2.25,
        gt=0,
        description="The most words in the drafts, for each word in the references.",
    )
    cases: str | None = Field(default=None, description="Your own safety cases, as JSON Lines.")
    bundled_cases: Literal["all", "chest", "none"] = Field(
        "all", description="Which of the bundled safety cases a candidate must pass."
    )
    data_checks: DataChecks = Field(
        DataChecks(), description="Checks across reports, which stop a run before it trains."
    )
