"""The small references and verdicts that pass between steps."""

from collections.abc import Callable
from typing import Literal

from ..schema import Frozen

ENSEMBLE = "radsum-ensemble"
CHAMPION = "champion"
CHALLENGER = "challenger"

Approval = Literal["automatic", "manual", "second_person"]


class ModelRef(Frozen):
    """A registered version, and the digest of its folder."""

    name: str
    version: int
    digest: str

    def __str__(self) -> str:
        return f"{self.name} version {self.version}"


class Candidate(Frozen):
    """An ensemble that is logged but not yet registered. MLflow loads it from `uri`."""

    run_id: str
    uri: str
    digest: str

    def __str__(self) -> str:
        return f"the candidate of run {self.run_id}"


class Check(Frozen):
    name: str
    passed: bool
    detail: str = ""
    numbers: dict[str, float] = {}  # noqa: RUF012


class Verdict(Frozen):
    """A gate's checks of a candidate against the champion (`baseline`) and the anchor."""

    candidate: ModelRef
    baseline: ModelRef | None
    checks: tuple[Check, ...]
    passed: bool
    anchor: ModelRef | None = None
    best: bool = False  # Better than the anchor, which it replaces if it is promoted.
    anchors: dict[str, ModelRef] = {}  # noqa: RUF012  Of each source that was being served.
    best_on: tuple[str, ...] = ()  # The sources on which it beats the anchor, or that have none.
    retired: tuple[str, ...] = ()  # The sources that it did not have to answer for.
    notes: tuple[str, ...] = ()  # What a person should know, such as what could not be judged.
    stale: str = ""  # Why its test reports are not fresh. Then only a person can promote it.

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if not check.passed]


# Called with the champion and the anchor, which are both None before the first promotion.
Judge = Callable[[ModelRef | None, ModelRef | None], Verdict]


class Outcome(Frozen):
    """What became of a candidate. `unchanged` means that it was the champion already."""

    decision: Literal["promoted", "rejected", "challenger", "unchanged"]
    candidate: ModelRef
    champion: ModelRef | None
    verdict: Verdict
    reason: str
