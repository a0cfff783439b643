"""The settings that every training has."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ..schema import Frozen

# These only spread the work over hardware, so changing one repeats no finished training.
_EXECUTION = {
    "accumulation",
    "activation_checkpointing",
    "checkpoint_minutes",
    "microbatch_tokens",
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
    batch_size: PositiveInt | None = Field(
        None, description="Examples a step, over all processes. By default 16, or more on GPUs."
    )
    warmup: float = Field(0.05, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 0.0
    dropout: float = Field(0.1, ge=0, lt=1)
    keep: Literal["last", "best", "average"] = "last"
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"

    processes: PositiveInt | None = Field(None, description="By default the GPUs that it can fill.")
    accumulation: PositiveInt = Field(1, description="Microbatches a step, if memory allows.")
    microbatch_tokens: PositiveInt | None = Field(None, description="By default what memory holds.")
    zero_stage: Literal[1, 2, 3] = 2
    offload: bool = False
    activation_checkpointing: bool = False
    checkpoint_minutes: NonNegativeFloat = 10

    def learning(self, *unused: str) -> dict[str, object]:
        """The settings that decide the result, so that a run resumes on other hardware."""
        return self.model_dump(mode="json", exclude={*_EXECUTION, *unused})
