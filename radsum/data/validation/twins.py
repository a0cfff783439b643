"""Finds reports that were exported again under new ids.

Templates repeat text too, but here and there. An export that is repeated does so row after row.
"""

from collections import deque
from collections.abc import Iterable

from ..intake import Fact

_IN_A_ROW = 20
_WITHIN_ROWS = 200


class TwinFinder:
    """Is shown every input in turn, since the repeat may be in another source or a test set."""

    def __init__(self) -> None:
        self._firsts: dict[int, Fact | None] = {}  # By text. None once it has been repeated.

    def fault(self, facts: Iterable[Fact]) -> str:
        """What a run must stop for in this input, or the empty string."""
        streak: deque[tuple[int, Fact, Fact]] = deque(maxlen=_IN_A_ROW)
        found, repeats = None, 0
        for row, fact in enumerate(each for each in facts if each.text and each.stands):
            first = self._firsts.setdefault(fact.text, fact)
            if first is fact:
                streak.clear()
            elif first and first.identity != fact.identity:
                self._firsts[fact.text] = None
                streak.append((row, fact, first))
                if len(streak) == _IN_A_ROW and row - streak[0][0] < _WITHIN_ROWS:
                    repeats += 1 if found else _IN_A_ROW
                    found = found or streak[0]
        if not found:
            return ""
        _, twin, original = found
        return (
            f"at least {repeats:,} reports repeat others word for word under new ids, from "
            f"{twin.place} on, which repeats {original.place}. A test report's twin would be "
            "trained on. Remove one of the two exports."
        )
