"""What an evaluation finds: numbers and names only, never a report's text or id."""

from typing import Literal

from pydantic import Field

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
    "chexbert_f1": "CheXbert F1",
    "harmonic_mean": "Harmonic mean",
    "omitted": "Omitted",
    "unsupported": "Unsupported",
    "omitted_conditions": "Omitted conditions",
    "unsupported_conditions": "Unsupported conditions",
    "length_ratio": "Length ratio",
}
HEADLINE = ("rouge1", "rouge2", "rougeL", "factual_f1", "omitted", "unsupported", "length_ratio")


class Score(Frozen):
    """A value and its bootstrap interval."""

    value: float
    low: float
    high: float


Scores = dict[str, Score]  # By metric. One with nothing to count is left out.


class Group(Frozen):
    """Some of the reports, and each system's scores on them."""

    kind: GroupKind
    name: str
    reports: int
    systems: dict[str, Scores]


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
    groups: tuple[Group, ...]  # The first is all the reports.
    conditions: dict[str, ConditionCounts]
    lengths: LengthStudy
    stages: tuple[StageEffect, ...] = ()
    summarizers: tuple[Group, ...] = ()  # By source; the systems are the summarizers.
    predictor: ClassifierScores | None = None
    router: ClassifierScores | None = None
    routes: dict[str, dict[str, int]] = Field(default_factory=dict)  # Source -> route -> reports.
    refused: int = 0  # Reports that the model would not draft. They are scored as empty.
    warnings: tuple[str, ...] = ()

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
