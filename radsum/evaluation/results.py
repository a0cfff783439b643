"""What an evaluation finds: numbers and names only, never a report's text or id."""

from collections.abc import Mapping
from typing import Literal, Self, TypeVar

from pydantic import Field, ValidationInfo, field_validator

from ..schema import Frozen

SERVED = "served"
PREDICTIONS = "predictions"

GroupKind = Literal["all", "source", "modality", "body_part", "reference", "findings"]

LABELS = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "bleu": "BLEU",
    "bertscore": "BERTScore",
    "radgraph": "RadGraph F1",
    "factual_f1": "Factual F1",
    "chexbert_f1": "Factual F1 with edema",
    "harmonic_mean": "Harmonic mean",
    "omitted": "Omitted",
    "unsupported": "Unsupported",
    "omitted_conditions": "Omitted conditions",
    "unsupported_conditions": "Unsupported conditions",
    "length_ratio": "Length ratio",
}
HEADLINE = ("rouge1", "rouge2", "rougeL", "factual_f1", "omitted", "unsupported", "length_ratio")
LOWER_IS_BETTER = ("omitted", "unsupported", "omitted_conditions", "unsupported_conditions")
_OF_MACRO_F1 = ("factual_f1", "chexbert_f1", "harmonic_mean")

T = TypeVar("T")


def labels_for(signatures: Mapping[str, str]) -> dict[str, str]:
    """A score bears CheXbert's name only if CheXbert was the labeler."""
    by_chexbert = signatures.get("factual", "").startswith("labeler:chexbert")
    return LABELS | ({"chexbert_f1": "CheXbert F1"} if by_chexbert else {})


def under_todays_names(scores: Mapping[str, T], signatures: Mapping[str, str]) -> dict[str, T]:
    """Up to 0.3.0, `omitted` and `unsupported` counted only the chest conditions."""
    renamed = () if "findings" in signatures else ("omitted", "unsupported")
    return {name + "_conditions" * (name in renamed): score for name, score in scores.items()}


class Score(Frozen):
    """A value and its bootstrap interval."""

    value: float
    low: float
    high: float


Scores = dict[str, Score]  # By metric. One with nothing to count is left out.


class GroupScores(Frozen):
    """Some of the reports, and each system's scores on them."""

    kind: GroupKind
    name: str
    reports: int
    systems: dict[str, Scores]

    @field_validator("systems")
    @classmethod
    def _meaningful(cls, systems: dict[str, Scores], info: ValidationInfo) -> dict[str, Scores]:
        """Normal reports have one class, so a single stated condition would halve a macro F1."""
        if (info.data.get("kind"), info.data.get("name")) != ("reference", "normal"):
            return systems
        return {
            system: {name: score for name, score in scores.items() if name not in _OF_MACRO_F1}
            for system, scores in systems.items()
        }


class StageEffect(Frozen):
    """What a stage changed: its scores less those of the stage before it."""

    stage: str
    changed_reports: int
    differences: Scores


class ConditionCounts(Frozen):
    expected: int
    omitted: int
    stated: int
    unsupported: int


class ClassScores(Frozen):
    count: int
    precision: float | None
    recall: float | None
    f1: float | None


class ClassifierScores(Frozen):
    classes: dict[str, ClassScores]
    macro_f1: float | None
    micro_f1: float | None


class OverlapRow(Frozen):
    """Mean precision and recall of ROUGE-1 and ROUGE-L."""

    outputs: Literal["whole", "cut"]
    rouge1_precision: float
    rouge1_recall: float
    rouge_l_precision: float
    rouge_l_recall: float


class LengthStudy(Frozen):
    bins: tuple[str, ...]
    references: tuple[int, ...]
    outputs: tuple[int, ...]
    overlap: tuple[OverlapRow, ...]


class Evaluation(Frozen):
    format: Literal[1] = 1
    subject: str  # The system that the rest are beside: SERVED or PREDICTIONS.
    signatures: dict[str, str]
    groups: tuple[GroupScores, ...]  # The first is all the reports.
    conditions: dict[str, ConditionCounts]
    lengths: LengthStudy
    stages: tuple[StageEffect, ...] = ()
    summarizers: tuple[GroupScores, ...] = ()  # By source; the systems are the summarizers.
    predictor: ClassifierScores | None = None
    router: ClassifierScores | None = None
    routes: dict[str, dict[str, int]] = Field(default_factory=dict)  # Source -> route -> reports.
    refused: int = 0  # Reports that the model would not draft. They are scored as empty.
    warnings: tuple[str, ...] = ()

    def upgraded(self) -> Self:
        """As this release would have named its scores."""
        values = self.model_dump()
        for group in (*values["groups"], *values["summarizers"]):
            for system, scores in group["systems"].items():
                group["systems"][system] = under_todays_names(scores, self.signatures)
        for effect in values["stages"]:
            effect["differences"] = under_todays_names(effect["differences"], self.signatures)
        return self.model_validate(values)

    def metric_names(self) -> list[str]:
        """The metrics that have a value for any system."""
        systems = self.groups[0].systems.values()
        return [name for name in LABELS if any(name in scores for scores in systems)]

    def metrics(self) -> dict[str, float]:
        """The figures to track from run to run, under flat names."""
        flat = {name: score.value for name, score in self.groups[0].systems[self.subject].items()}
        for system, scores in self.groups[0].systems.items():
            if system != self.subject:
                flat |= {f"{system}/{name}": score.value for name, score in scores.items()}
        for group in self.groups[1:]:
            for name, score in group.systems[self.subject].items():
                flat[f"{group.kind}/{group.name}/{name}"] = score.value
        for part, scored in (("predictor", self.predictor), ("router", self.router)):
            if scored and scored.macro_f1 is not None:
                flat[f"{part}/macro_f1"] = scored.macro_f1
        return flat
