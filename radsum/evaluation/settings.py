"""What is scored, and how precisely."""

from pydantic import Field

from ..schema import Frozen


class BertScoreSettings(Frozen):
    enabled: bool = True
    encoder: str = Field(
        default="distilbert/distilroberta-base", description="A hub name or a folder."
    )
    layer: int = Field(
        default=5, ge=1, description="The default is bert-score's for the default encoder."
    )


class EvaluationSettings(Frozen):
    bertscore: BertScoreSettings = BertScoreSettings()
    radgraph: bool = Field(default=False, description="Needs the radgraph extra.")
    resamples: int = Field(default=1000, ge=100, le=100_000)
    confidence: float = Field(default=0.95, gt=0.5, lt=1, description="Of each two-sided interval.")
    cross_reports: int = Field(
        default=100,
        ge=0,
        description="Test reports of each source that every summarizer is tried on.",
    )
