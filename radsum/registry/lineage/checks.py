"""A verdict's comparisons as an approver reads them, from the numbers that every release stores."""

import re
from dataclasses import dataclass
from typing import Self

from ..refs import Check, Verdict

POOLED_F1 = "Pooled factual F1"

_NAME = re.compile(r"(?P<score>.+?)(?: on (?P<group>.+))?, against the (?P<rival>[^,]+)")
_LOWER_IS_BETTER = ("Omitted", "Unsupported", "Length")
_OF_CONDITIONS = re.compile(r"^(Omitted|Unsupported)(?= on )")


@dataclass(frozen=True)
class ScoreCheck:
    """One score of the candidate and of a rival. Changes have the sign of the score's own move."""

    check: Check
    sign: int  # -1 where lower is better.
    score: str = ""
    group: str = ""
    rival: str = ""

    @classmethod
    def of(cls, check: Check) -> Self | None:
        """None for a check that bounds no loss."""
        if "worst_loss" not in check.numbers or not (name := _NAME.fullmatch(check.name)):
            return None
        sign = -1 if check.name.startswith(_LOWER_IS_BETTER) else 1
        return cls(check, sign, name["score"].rstrip(","), name["group"] or "", name["rival"])

    @property
    def change(self) -> float:
        return self.check.numbers["candidate"] - self.check.numbers["rival"]

    @property
    def worst_change(self) -> float:
        return -self.sign * self.check.numbers["worst_loss"]

    @property
    def allowed_change(self) -> float:
        return -self.sign * self.check.numbers["margin"]

    @property
    def direction(self) -> str:
        gain = round(self.sign * self.change, 3)
        return "better" if gain > 0 else "worse" if gain < 0 else "same"

    @property
    def is_clearly_better(self) -> bool:
        return self.direction == "better" and self.check.numbers["worst_loss"] < 0

    @property
    def is_unsettled(self) -> bool:
        """It passed for want of evidence: a loss beyond the margin was not shown or ruled out."""
        return self.check.passed and self.check.numbers["worst_loss"] > self.check.numbers["margin"]

    @property
    def advice(self) -> str:
        """What the gate added after the figures."""
        return self.check.detail.partition(". ")[2]

    @property
    def figures(self) -> str:
        numbers, way = self.check.numbers, self.direction
        change = "no change" if way == "same" else f"{way} by {abs(self.change):.3f}"
        worst = numbers["worst_loss"]
        return (
            f"{numbers['candidate']:.3f} against {numbers['rival']:.3f} on {numbers['cases']:.0f} "
            f"cases, {change}; at worst it is {abs(worst):.3f} {'better' if worst < 0 else 'worse'}"
            f", and {numbers['margin']:.3f} worse is allowed"
            + "; too few reports to tell"
            * self.is_unsettled
        )


def checks_of_verdict(verdict: Verdict) -> list[Check]:
    """In today's words, whichever release stored it."""
    is_old = "anchors" not in verdict.model_fields_set  # Then it counted only chest conditions.

    def reworded(check: Check) -> Check:
        if not (compared := ScoreCheck.of(check)):
            return check
        name = _OF_CONDITIONS.sub(r"\1 conditions", check.name) if is_old else check.name
        detail = ". ".join(filter(None, (compared.figures, compared.advice)))
        return check.model_copy(
            update={"name": name.replace("Factual F1", POOLED_F1), "detail": detail}
        )

    return list(map(reworded, verdict.checks))
