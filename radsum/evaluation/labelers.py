"""Chooses the labeler: the built-in rules, or a user's own CheXbert checkpoint."""

from pathlib import Path

from pydantic import Field

from ..inference.clinical.observations import Labeler
from ..schema import Frozen


class LabelerSettings(Frozen):
    chexbert: str | None = Field(
        None, description="The path of your chexbert.pth. Without it, built-in rules label."
    )
    chexbert_base: str = Field(
        "google-bert/bert-base-uncased",
        description="The model that gives CheXbert its tokenizer and configuration.",
    )


def load_labeler(settings: LabelerSettings) -> Labeler:
    if settings.chexbert is None:
        from ..inference.clinical.labeler import RuleLabeler

        return RuleLabeler()
    from .chexbert import Chexbert

    return Chexbert(Path(settings.chexbert), settings.chexbert_base)
