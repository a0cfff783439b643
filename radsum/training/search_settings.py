"""What the optional search tries. The defaults are the ranges of Ahuir et al. (2023)."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from .deferred import DeferredDefaults

Counts = Annotated[tuple[PositiveInt, ...], Field(min_length=1)]


class SearchSettings(DeferredDefaults):
    BY_FAMILY = frozenset(["learning_rate"])

    enabled: bool = False
    reports: PositiveInt = Field(500, description="The most validation reports scored a trial.")

    trials: NonNegativeInt = 20
    learning_rate: tuple[PositiveFloat, PositiveFloat] = (8e-6, 4e-5)
    epochs: Counts = (10, 15)
    batch_size: Counts = (16, 32, 64)
    unpruned_trials: PositiveInt = Field(5, description="Trials that finish before any is pruned.")

    max_tokens: Counts = (60, 70, 80, 90, 100)
    beams: Counts = (3, 4, 6, 8, 10)
    no_repeat_ngram: tuple[NonNegativeInt, ...] = Field((3, 4, 5, 6, 8, 10), min_length=1)

    @model_validator(mode="after")
    def _learning_rate_is_a_range(self) -> Self:
        if self.learning_rate[0] > self.learning_rate[1]:
            raise ValueError("learning_rate must give the lower bound first")
        return self
