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

from ...schema import Frozen
from .deferred import DeferredDefaults
from .loop import TrainingSettings

BART_BASE = "facebook/bart-base"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class TaskMix(Frozen):
    """Relative shares of the pretraining tasks."""

    infilling: NonNegativeFloat = Field(1, description="The weight of filling in masked spans.")
    gap_sentences: NonNegativeFloat = Field(
        1, description="The weight of writing sentences that were removed."
    )
    permutation: NonNegativeFloat = Field(
        0, description="The weight of putting shuffled sentences in order."
    )
    next_segment: NonNegativeFloat = Field(
        0, description="The weight of writing the text that comes next."
    )

    @model_validator(mode="after")
    def _has_a_task(self) -> Self:
        if not any(self.model_dump().values()):
            raise ValueError("at least one pretraining task needs a share above 0")
        return self


class PretrainSettings(TrainingSettings):
    enabled: bool | Literal["auto"] = Field(
        "auto", description="Whether to pretrain; auto does so with a corpus or 10,000 reports."
    )
    refresh: bool = Field(
        False, description="Pretrain again on today's reports, instead of keeping the champion's."
    )
    nodes: PositiveInt = Field(
        1, description="On a cluster, the number of pods that train together."
    )
    base_model: str = Field(
        BART_BASE, description="The model to pretrain. By default the summarizer's."
    )
    epochs: PositiveFloat = 1
    learning_rate: PositiveFloat = 5e-5
    tasks: TaskMix = Field(TaskMix(), description="The relative weights of the pretraining tasks.")
    mask_share: float = Field(
        0.3, gt=0, lt=1, description="The share of the text that infilling masks."
    )
    mean_span: PositiveFloat = Field(3, description="The mean length of a masked span.")
    gap_share: tuple[float, float] = Field(
        (0.15, 0.45), description="The least and the greatest share of sentences to remove."
    )
    window_words: PositiveInt = Field(
        1000, description="Longer documents are cut into windows of this many words."
    )
    stride_words: PositiveInt | None = Field(
        None, description="Words between the starts of windows. By default they don't overlap."
    )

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
    label_smoothing: float = Field(0.0, ge=0, lt=1, description="The label smoothing of the loss.")
    input_tokens: int = Field(512, ge=8, description="The most tokens of an input.")
    output_tokens: int = Field(256, ge=4, description="The most tokens of a target text.")
    frozen_share: float = Field(
        0.0,
        ge=0,
        le=1,
        description="The share of BART's encoder layers, from the bottom, that don't train.",
    )
    lora: bool | None = Field(None, description="Train LoRA adapters instead of all the weights.")
    lora_rank: PositiveInt = Field(16, description="The rank of the LoRA adapters.")
    lora_targets: tuple[str, ...] | None = Field(
        None,
        min_length=1,
        description="The modules that get adapters. By default every linear layer.",
    )


class SummarizerSettings(Seq2SeqSettings):
    base_model: str = Field(
        BART_BASE, description="The encoder-decoder or decoder-only model to start from."
    )
    epochs: PositiveFloat = 4
    further_epochs: PositiveFloat = Field(
        3, description="Epochs for each further source's copy of the base summarizer."
    )
    fit_on: Literal["train", "train+validation", "all"] = Field(
        "train", description="The splits to train on. With all, the test scores mean nothing."
    )
    use_background: bool = Field(True, description="Give the model the indication and history too.")


class WriterSettings(Seq2SeqSettings):
    base_model: str = BART_BASE
    epochs: PositiveFloat = 2
    batch_size: PositiveInt = 32
    least_lead: float = Field(
        0.05,
        ge=-1,
        le=1,
        description="Its least lead in ROUGE-L over cutting a held-out sentence as short.",
    )


class ClassifierSettings(TrainingSettings):
    base_model: str = SMALL_ENCODER
    learning_rate: PositiveFloat = 2e-4
    input_tokens: int = Field(256, ge=8, description="The most tokens of an input.")


class ReaderSettings(ClassifierSettings):
    epochs: PositiveFloat = 2.5
    batch_size: PositiveInt = 32
    input_tokens: int = Field(128, ge=16)
    examples: str | None = Field(None, description="A table of your own labelled sentences.")
    bundled_share: float = Field(
        1, gt=0, le=1, description="The share of the bundled examples to train on."
    )
    sentences_per_source: NonNegativeInt = Field(
        1500, description="The most sentences to learn from each source's reports."
    )
    least_recall: float = Field(
        0.8,
        ge=0,
        le=1,
        description="The least recall of held-out urgent sentences, and of normal ones.",
    )

    def learning(self, *unused: str) -> dict[str, object]:
        """The examples count by their content, wherever their file lies."""
        return super().learning("examples", *unused)


class PredictorSettings(ClassifierSettings):
    epochs: PositiveFloat = 5
    keep: Literal["last", "best", "average"] = "best"
    rare_weight: float = Field(
        0.5,
        ge=0,
        le=1,
        description="A positive label is weighted by (negatives / positives) to this power.",
    )


class RouterSettings(ClassifierSettings):
    epochs: PositiveFloat = 2
    reports_per_source: PositiveInt = Field(
        10_000, description="The most reports to learn from each source."
    )
