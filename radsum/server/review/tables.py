"""A verdict's checks, sorted into the page's tables."""

from collections import defaultdict
from dataclasses import dataclass

from ...promotion.gate.compare import ALL
from ...registry.lineage.checks import ScoreCheck, checks_of_verdict
from ...registry.refs import CHAMPION, Check, Verdict

_RIVALS = (CHAMPION, "anchor")


@dataclass(frozen=True)
class CheckTables:
    by_rival: dict[str, dict[str, list[ScoreCheck]]]  # Keyed by champion or anchor, then by group.
    floors: list[ScoreCheck]  # Checks against the baselines, and of each part's own score.
    parts: list[Check]  # These and `others` are pass-or-fail checks without a score.
    others: list[Check]
    failures: list[Check]  # `others` come first, because they include the safety cases.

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
