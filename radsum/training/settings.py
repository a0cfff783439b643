"""What each model is trained with."""

from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from ..schema import Frozen
from .deferred import DeferredDefaults
from .loop_settings import TrainingSettings

BART_BASE = "facebook/bart-base"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class TaskMix(Frozen):
    """Relative shares of the pretraining tasks."""

    infilling: NonNegativeFloat = 1
    gap_sentences: NonNegativeFloat = 1
    permutation: NonNegativeFloat = 0
    next_segment: NonNegativeFloat = 0

    @model_validator(mode="after")
    def _has_a_task(self) -> Self:
        if not any(self.model_dump().values()):
            raise ValueError("at least one pretraining task needs a share above 0")
        return self


class PretrainSettings(TrainingSettings):
    enabled: bool | Literal["auto"] = Field(
        "auto", description="auto pretrains where there is a corpus, or 10,000 reports."
    )
    refresh: bool = Field(False, description="Pretrain again on today's reports.")
    nodes: PositiveInt = Field(1, description="Above 1, a cluster trains on that many pods.")
    base_model: str = Field(BART_BASE, description="By default the summarizer's.")
    epochs: PositiveFloat = 1
    learning_rate: PositiveFloat = 5e-5
    tasks: TaskMix = TaskMix()
    mask_share: float = Field(0.3, gt=0, lt=1)
    mean_span: PositiveFloat = 3
    gap_share: tuple[float, float] = (0.15, 0.45)
    window_words: PositiveInt = 1000
    stride_words: PositiveInt | None = Field(None, description="By default no overlap.")

    @model_validator(mode="after")
    def _gap_share_is_a_range(self) -> Self:
        if not 0 < self.gap_share[0] <= self.gap_share[1] < 1:
            raise ValueError("gap_share must be two rising shares between 0 and 1")
        return self

    def learning(self, *unused: str) -> dict[str, object]:
        return super().learning("enabled", "refresh", *unused)


class Seq2SeqSettings(TrainingSettings, DeferredDefaults):
    BY_FAMILY = frozenset(
        [
            "learning_rate",
            "epochs",
            "further_epochs",
            "dropout",
            "frozen_share",
            "lora",
            "lora_rank",
        ]
    )

    learning_rate: PositiveFloat = 1e-4
    label_smoothing: float = Field(0.0, ge=0, lt=1)
    input_tokens: int = Field(512, ge=8)
    output_tokens: int = Field(256, ge=4)
    frozen_share: float = Field(
        0.0, ge=0, le=1, description="Of BART's encoder layers, from the bottom, that don't train."
    )
    lora: bool | None = Field(None, description="By default for decoder-only and large models.")
    lora_rank: PositiveInt = 16
    lora_targets: tuple[str, ...] | None = Field(
        None, min_length=1, description="Names of modules. By default every linear layer."
    )


class SummarizerSettings(Seq2SeqSettings):
    base_model: str = Field(BART_BASE, description="An encoder-decoder or decoder-only model.")
    epochs: PositiveFloat = 4
    further_epochs: PositiveFloat = Field(3, description="For each copy of the base summarizer.")
    fit_on: Literal["train", "train+validation", "all"] = "train"
    use_background: bool = True


class WriterSettings(Seq2SeqSettings):
    base_model: str = BART_BASE
    epochs: PositiveFloat = 2
    batch_size: PositiveInt = 32
    least_lead: float = Field(
        0.01, ge=-1, le=1, description="In ROUGE-L on held-out lines, over quoting the sentence."
    )


class ClassifierSettings(TrainingSettings):
    base_model: str = SMALL_ENCODER
    learning_rate: PositiveFloat = 2e-4
    input_tokens: int = Field(256, ge=8)


class ReaderSettings(ClassifierSettings):
    epochs: PositiveFloat = 2.5
    batch_size: PositiveInt = 32
    input_tokens: int = Field(128, ge=16)
    examples: str | None = Field(None, description="A table of the team's own labelled sentences.")
    bundled_share: float = Field(1, gt=0, le=1, description="Of the bundled examples to train on.")
    sentences_per_source: NonNegativeInt = 1500
    least_recall: float = Field(
        0.8, ge=0, le=1, description="Of held-out urgent sentences, and of normal ones."
    )

    def learning(self, *unused: str) -> dict[str, object]:
        """The examples count by their content, wherever their file lies."""
        return super().learning("examples", *unused)


class PredictorSettings(ClassifierSettings):
    epochs: PositiveFloat = 5
    keep: Literal["last", "best", "average"] = "best"
    rare_weight: float = Field(
        0.5, ge=0, le=1, description="A positive weighs (negatives / positives) to this power."
    )


class RouterSettings(ClassifierSettings):
    epochs: PositiveFloat = 2
    reports_per_source: PositiveInt = 10_000
