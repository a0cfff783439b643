"""The settings that every training has."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ...schema import Frozen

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
    base_model: str = Field(description="The model to start from: a name on the hub, or a folder.")
    revision: str | None = Field(
        None, description="The base model's commit. By default the champion's, or the newest."
    )
    epochs: PositiveFloat = Field(description="Passes over the training examples.")
    learning_rate: PositiveFloat = Field(description="The peak learning rate.")
    batch_size: PositiveInt | None = Field(
        None, description="Examples in a step, over all processes. With null, 16 or more on GPUs."
    )
    warmup: float = Field(
        0.05, ge=0, lt=1, description="The share of the steps in which the learning rate rises."
    )
    weight_decay: NonNegativeFloat = Field(0.0, description="AdamW's weight decay.")
    dropout: float = Field(0.1, ge=0, lt=1, description="The dropout probability during training.")
    keep: Literal["last", "best", "average"] = Field(
        "last", description="Which epoch's weights to keep."
    )
    precision: Literal["auto", "fp32", "bf16", "fp16"] = Field(
        "auto", description="The number format for training; auto suits the hardware."
    )

    processes: PositiveInt | None = Field(
        None, description="Training processes. By default one for each GPU that a batch can fill."
    )
    accumulation: PositiveInt = Field(
        1, description="Microbatches in one step. More are used if memory needs them."
    )
    microbatch_tokens: PositiveInt | None = Field(
        None, description="The most tokens in a microbatch. By default what memory holds."
    )
    zero_stage: Literal[1, 2, 3] = Field(
        2, description="DeepSpeed's ZeRO stage, for a training with several processes."
    )
    offload: bool = Field(
        False, description="Keep the optimizer's state in main memory instead of the GPU's."
    )
    activation_checkpointing: bool = Field(
        False, description="Save memory by computing activations twice."
    )
    checkpoint_minutes: NonNegativeFloat = Field(
        10, description="Minutes between the checkpoints from which a training resumes."
    )

    def learning(self, *unused: str) -> dict[str, object]:
        """The settings that decide the result, so that a run resumes on other hardware."""
        return self.model_dump(mode="json", exclude={*_EXECUTION, *unused})
