"""What is scored, and how precisely."""

from pydantic import Field

from ..schema import Frozen


class BertScoreSettings(Frozen):
    enabled: bool = Field(True, description="Whether to compute BERTScore.")
    encoder: str = Field(
        default="distilbert/distilroberta-base",
        description="The encoder: a name on the hub, or a folder.",
    )
    layer: int = Field(default=5, ge=1, description="The encoder's layer whose output is compared.")


class EvaluationSettings(Frozen):
    bertscore: BertScoreSettings = Field(
        BertScoreSettings(), description="BERTScore, which compares texts by their embeddings."
    )
    radgraph: bool = Field(
        default=False, description="Whether to compute RadGraph F1, which needs the radgraph extra."
    )
    resamples: int = Field(
        default=1000,
        ge=100,
        le=100_000,
        description="Bootstrap resamples for the confidence intervals.",
    )
    confidence: float = Field(
        default=0.95, gt=0.5, lt=1, description="The confidence level of each two-sided interval."
    )
    cross_reports: int = Field(
        default=100,
        ge=0,
        description="Test reports of each source on which every summarizer is tried.",
    )
