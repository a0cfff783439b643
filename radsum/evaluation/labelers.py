"""Chooses the labeler: the built-in rules, or a user's own CheXbert checkpoint."""

from pathlib import Path

from ..inference.clinical.observations import Labeler
from ..schema import Frozen


class LabelerSettings(Frozen):
    chexbert: str | None = None  # The path of chexbert.pth. Without it, the rules label.
    chexbert_base: str = "google-bert/bert-base-uncased"  # Its tokenizer and configuration.


def load_labeler(settings: LabelerSettings) -> Labeler:
    if settings.chexbert is None:
        from ..inference.clinical.labeler import RuleLabeler

        return RuleLabeler()
    from .chexbert import Chexbert

    return Chexbert(Path(settings.chexbert), settings.chexbert_base)
