"""The 14 CheXpert observations, and what a labeler is."""

from collections.abc import Mapping, Sequence
from typing import Literal, Protocol

Label = Literal["positive", "negative", "uncertain"]
Labels = Mapping[str, Label]  # Blank observations are left out.

NO_FINDING = "No Finding"
OBSERVATIONS = (
    "Atelectasis",
    "Cardiomegaly",
    "Consolidation",
    "Edema",
    "Enlarged Cardiomediastinum",
    "Fracture",
    "Lung Opacity",
    "Lung Lesion",
    NO_FINDING,
    "Pneumonia",
    "Pneumothorax",
    "Pleural Effusion",
    "Pleural Other",
    "Support Devices",
)


class Labeler(Protocol):
    @property
    def name(self) -> str:
        """Names the labeler and its version; figures from different names don't compare."""

    def label(self, texts: Sequence[str]) -> list[Labels]: ...


def binary(labels: Labels) -> tuple[bool, ...]:
    """One flag per observation: uncertain counts as present and blank as absent."""
    return tuple(labels.get(name, "negative") != "negative" for name in OBSERVATIONS)
