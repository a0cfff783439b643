"""A verdict's checks, sorted into the page's tables."""

from collections import defaultdict
from dataclasses import dataclass

from ...promotion.gate.compare import ALL
from ...registry.lineage.checks import ScoreCheck, checks_of_verdict
from ...registry.refs import CHAMPION, Check, Verdict

_RIVALS = (CHAMPION, "anchor")


@dataclass(frozen=True)
class CheckTables:
    by_rival: dict[str, dict[str, list[ScoreCheck]]]  # The champion or the anchor, then the group.
    floors: list[ScoreCheck]  # Against the baselines, and each part's own.
    parts: list[Check]  # These and the `others` compare no score.
    others: list[Check]
    failures: list[Check]  # The `others` first, as the safety cases are among them.

    @property
    def headline(self) -> list[ScoreCheck]:
        return self.by_rival.get(CHAMPION, {}).get(ALL, [])


def check_tables(verdict: Verdict) -> CheckTables:
    by_rival: defaultdict[str, dict[str, list[ScoreCheck]]] = defaultdict(dict)
    floors: list[ScoreCheck] = []
    parts: list[Check] = []
    others: list[Check] = []
    checks = checks_of_verdict(verdict)
    for check in checks:
        if not (compared := ScoreCheck.of(check)):
            (parts if check.name.startswith("radsum-") else others).append(check)
        elif compared.rival in _RIVALS:
            by_rival[compared.rival].setdefault(compared.group, []).append(compared)
        else:
            floors.append(compared)
    failures = sorted((c for c in checks if not c.passed), key=lambda check: check not in others)
    return CheckTables(dict(by_rival), floors, parts, others, failures)
