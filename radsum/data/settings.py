"""Where the reports are, how they are read, and how they are split."""

import io
import re
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from ..report import UNKNOWN_SOURCE
from ..schema import Frozen
from .dataset import ControlGroup

Column = Literal[
    "id",
    "patient_id",
    "other_patient_id",
    "patient_name",
    "site",
    "line",
    "section",
    "findings",
    "impression",
    "background",
    "indication",
    "history",
    "comparison",
    "text",
    "addendum",
    "date",
    "status",
    "revision",
    "drafted_by",
    "modality",
    "body_part",
    "radiologist",
    "source",
    "draft",
]
SectionName = Literal["findings", "impression", "background", "addendum", "ignore"]
StatusName = Literal["final", "preliminary", "corrected", "cancelled"]
_SOURCE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")


class ReadSettings(Frozen):
    columns: dict[Column, str] = Field(default_factory=dict)  # Field -> its column's unusual name.
    encoding: str = "utf-8-sig"
    date_format: str | None = None  # For strptime, where dates are not written year first.
    headings: dict[SectionName, tuple[str, ...]] = Field(default_factory=dict)  # A team's own.
    statuses: dict[StatusName, tuple[str, ...]] = Field(default_factory=dict)  # A team's own.
    keep: tuple[str, ...] = Field(default=(), exclude=True)  # For `summarize --keep` alone.

    @field_validator("headings", "statuses", mode="before")
    @classmethod
    def _as_lists_of_text(cls, given: object) -> object:
        """YAML reads `final: 3` as a number, and as no list."""
        if not isinstance(given, dict):
            return given
        return {
            key: tuple(map(str, names if isinstance(names, list | tuple) else [names]))
            for key, names in given.items()
        }

    @field_validator("encoding")
    @classmethod
    def _is_text_encoding(cls, name: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=name)
        except LookupError:
            raise ValueError("not a text encoding; try utf-8, cp1252 or utf-16") from None
        return name


class RetrainSettings(Frozen):
    """With none set every run trains. Otherwise a run trains when one of them is met."""

    on_drift: bool = False
    on_acceptance_fall: bool = False
    on_new_reports: int | None = Field(default=None, ge=1)


class DataSettings(Frozen):
    sources: dict[str, str] = Field(default_factory=dict)
    tests: dict[str, str] = Field(default_factory=dict)
    corpus: tuple[str, ...] = ()
    read: ReadSettings = ReadSettings()
    validation_share: float = Field(default=0.1, gt=0, lt=0.5)
    test_share: float = Field(default=0.1, gt=0, lt=0.5)  # Only for a source with no test set.
    # Of the held-out patients, those whose drafts are withheld from the radiologist.
    control_share: float = Field(default=0.5, ge=0, le=1)
    # The most unedited drafts to train on, for each report that a radiologist wrote or corrected.
    max_unedited_ratio: float = Field(default=0.5, ge=0)
    base_source: str | None = None  # By default the champion's, and at first the largest.
    window_days: int | None = Field(default=None, ge=1)  # Train on these last days only.
    recent_days: int = Field(default=90, ge=1)  # The gate also judges these last days apart.
    max_unusable_share: float = Field(default=0.2, ge=0, le=1)
    expectations: str | None = None  # A Great Expectations suite, added to the built-in one.
    retrain: RetrainSettings = RetrainSettings()

    @property
    def control(self) -> ControlGroup:
        share = self.control_share
        return ControlGroup(validation=self.validation_share * share, test=self.test_share * share)

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        for name in self.sources:
            if name.lower() == UNKNOWN_SOURCE:
                raise ValueError(f"the source name '{UNKNOWN_SOURCE}' is reserved")
            if not _SOURCE_NAME.fullmatch(name):
                raise ValueError("a source's name is up to 40 letters, digits, '-' and '_'")
        for name in self.tests:
            if name not in self.sources:
                raise ValueError(f"the test set '{name}' has no source of that name")
        if self.base_source is not None and self.base_source not in self.sources:
            raise ValueError(f"base_source '{self.base_source}' is not one of the sources")
        return self
