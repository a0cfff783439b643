"""The settings that every training has."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from ..schema import Frozen

# These spread the work over hardware without changing what is learned.
_EXECUTION = {
    "accumulation",
    "activation_checkpointing",
    "checkpoint_minutes",
    "nodes",
    "offload",
    "processes",
    "zero_stage",
}


class TrainingSettings(Frozen):
    base_model: str
    revision: str | None = None
    epochs: PositiveFloat
    learning_rate: PositiveFloat
    batch_size: PositiveInt = Field(16, description="Examples a step, over all processes.")
    warmup: float = Field(0.05, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 0.0
    dropout: float = Field(0.1, ge=0, lt=1)
    keep: Literal["last", "best", "average"] = "last"
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"

    processes: PositiveInt | None = Field(None, description="By default every GPU, else one.")
    accumulation: PositiveInt = Field(1, description="Pieces that a process cuts its share into.")
    zero_stage: Literal[1, 2, 3] = 2
    offload: bool = False
    activation_checkpointing: bool = False
    checkpoint_minutes: NonNegativeFloat = 10

    @model_validator(mode="after")
    def _every_piece_has_an_example(self) -> Self:
        if self.batch_size < self.accumulation * (self.processes or 1):
            raise ValueError("batch_size must be at least accumulation times processes")
        return self

    def learning(self, *unused: str) -> dict[str, object]:
        """The settings that decide the result, so that a run resumes on other hardware."""
        return self.model_dump(mode="json", exclude={*_EXECUTION, *unused})
