"""What is scored, and how precisely."""

from pydantic import Field

from ..schema import Frozen


class BertScoreSettings(Frozen):
    enabled: bool = True
    encoder: str = Field("distilbert/distilroberta-base", description="A hub name or a folder.")
    layer: int = Field(5, ge=1, description="The default is bert-score's for the default encoder.")


class EvaluationSettings(Frozen):
    bertscore: BertScoreSettings = BertScoreSettings()
    radgraph: bool = Field(False, description="Needs the radgraph extra.")
    resamples: int = Field(1000, ge=100, le=100_000)
    confidence: float = Field(0.95, gt=0.5, lt=1, description="Of each two-sided interval.")
    cross_reports: int = Field(
        500, ge=0, description="Test reports of each source that every summarizer is tried on."
    )
