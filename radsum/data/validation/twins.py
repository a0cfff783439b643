"""Finds reports that were exported again under new ids.

Templates also repeat text, but in scattered rows. A repeated export does so in consecutive rows.
"""

from collections import deque
from collections.abc import Iterable

from ..intake import Fact

_MIN_STREAK = 20
_WITHIN_ROWS = 200


class TwinFinder:
    """Keeps its state across inputs, since the duplicate may be in another source or test set."""

    def __init__(self) -> None:
        # The first report with each text hash, or None once that text has been repeated.
        self._first_by_text: dict[int, Fact | None] = {}

    def fault(self, facts: Iterable[Fact]) -> str:
        """Describes the fault in this input that stops the run, or returns the empty string."""
        streak: deque[tuple[int, Fact, Fact]] = deque(maxlen=_MIN_STREAK)
        found, repeats = None, 0
        for row, fact in enumerate(each for each in facts if each.text and each.stands):
            first = self._first_by_text.setdefault(fact.text, fact)
            if first is fact:
                streak.clear()
            elif first and first.identity != fact.identity:
                self._first_by_text[fact.text] = None
                streak.append((row, fact, first))
                if len(streak) == _MIN_STREAK and row - streak[0][0] < _WITHIN_ROWS:
                    repeats += 1 if found else _MIN_STREAK
                    found = found or streak[0]
        if not found:
            return ""
        _, twin, original = found
        return (
            f"at least {repeats:,} reports repeat others word for word under new ids, from "
            f"{twin.location} on, which repeats {original.location}. A test report's twin would be "
            "trained on. Remove one of the two exports."
        )
