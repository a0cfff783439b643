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
    columns: dict[Column, str] = Field(
        default_factory=dict,
        description="The columns with unusual names, such as {findings: BEFUND}.",
    )
    encoding: str = Field("utf-8-sig", description="The text encoding of the report files.")
    date_format: str | None = Field(
        None, description="A strptime format, for dates that are not written year first."
    )
    headings: dict[SectionName, tuple[str, ...]] = Field(
        default_factory=dict, description="Your own section headings, such as {findings: [Befund]}."
    )
    statuses: dict[StatusName, tuple[str, ...]] = Field(
        default_factory=dict, description="Your own status words, such as {final: [Freigegeben]}."
    )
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
    on_drift: bool = Field(
        False, description="Train when new reports have drifted from the champion's."
    )
    on_acceptance_fall: bool = Field(
        False, description="Train when radiologists accept fewer drafts than before."
    )
    on_new_reports: int | None = Field(
        default=None, ge=1, description="Train when there are this many new reports."
    )


class DataSettings(Frozen):
    sources: dict[str, str] = Field(
        default_factory=dict, description="Each source's reports, such as {main: reports.csv}."
    )
    tests: dict[str, str] = Field(
        default_factory=dict,
        description="A source's own test set. Without one, a share of it is held out.",
    )
    corpus: tuple[str, ...] = Field(
        (), description="Files or folders of unlabelled text to pretrain on."
    )
    read: ReadSettings = Field(ReadSettings(), description="How the report files are read.")
    validation_share: float = Field(
        default=0.1, gt=0, lt=0.5, description="The share of patients held out for validation."
    )
    test_share: float = Field(
        default=0.1,
        gt=0,
        lt=0.5,
        description="The share of patients held out for testing, if there is no test set.",
    )
    control_share: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="The share of held-out patients whose drafts are withheld.",
    )
    max_unedited_ratio: float = Field(
        default=0.5,
        ge=0,
        description="The most unedited drafts to train on, per written or corrected report.",
    )
    base_source: str | None = Field(
        None, description="The source trained first. By default the champion's, or the largest."
    )
    window_days: int | None = Field(
        default=None, ge=1, description="Train only on the reports of this many last days."
    )
    recent_days: int = Field(
        default=90,
        ge=1,
        description="The gate also judges the test reports of this many last days apart.",
    )
    max_unusable_share: float = Field(
        default=0.2,
        ge=0,
        le=1,
        description="A larger share of unusable rows in a source stops the run.",
    )
    expectations: str | None = Field(
        None, description="A Great Expectations suite to apply besides the built-in one."
    )
    retrain: RetrainSettings = Field(
        RetrainSettings(),
        description="With none of these set every run trains; else a run trains when one is met.",
    )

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
