"""What the optional search tries. The defaults are the ranges of Ahuir et al. (2023)."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from .deferred import DeferredDefaults

Counts = Annotated[tuple[PositiveInt, ...], Field(min_length=1)]


class SearchSettings(DeferredDefaults):
    BY_FAMILY = frozenset(["learning_rate"])

    enabled: bool = Field(False, description="Whether to search before training the summarizer.")
    reports: PositiveInt = Field(
        500, description="The most validation reports on which a trial is scored."
    )

    trials: NonNegativeInt = Field(20, description="The number of training trials.")
    learning_rate: tuple[PositiveFloat, PositiveFloat] = Field(
        (8e-6, 4e-5), description="The least and the greatest learning rate to try."
    )
    epochs: Counts = Field((10, 15), description="The numbers of epochs to try.")
    batch_size: Counts = Field((16, 32, 64), description="The batch sizes to try.")
    unpruned_trials: PositiveInt = Field(
        5, description="The trials that finish before any is stopped early."
    )

    max_tokens: Counts = Field(
        (60, 70, 80, 90, 100), description="The output limits to try in decoding."
    )
    beams: Counts = Field((3, 4, 6, 8, 10), description="The numbers of beams to try.")
    no_repeat_ngram: tuple[NonNegativeInt, ...] = Field(
        (3, 4, 5, 6, 8, 10),
        min_length=1,
        description="The sizes of blocked repeated n-grams to try.",
    )

    @model_validator(mode="after")
    def _learning_rate_is_a_range(self) -> Self:
        if self.learning_rate[0] > self.learning_rate[1]:
            raise ValueError("learning_rate must give the lower bound first")
        return self
