"""Safety cases: invented findings, and what any impression of them must and must not say.

It has its own negation logic, so that the faithfulness check doesn't mark its own work.
"""

import re
from importlib.resources import files

from ...report import Report
from ...schema import Frozen

_CLAUSE_END = re.compile(
    r"\.(?!\d)|[;\n]|\b(?:but|however|although|except)\b|(?=\b(?:no|without|negative for)\b)", re.I
)
_NO_DENIAL = re.compile(
    r"\b(?:no|without) (?:\w+ ){0,2}change\b"
    r"|\b(?:not|cannot)(?: \w+){0,2} (?:excluded?|ruled? out)\b"
    r"|\b(?:not|partially|incompletely|nearly) (?:\w+ )?resolved\b",
    re.I,
)
_DENIAL = re.compile(
    r"\b(?:no|without|negative for|(?:free|clear|absence) of|resolved|resolution of"
    r"|removed|removal of"
    r"|not (?:\w+ )?(?:seen|identified|present|evident|visuali[sz]ed|demonstrated))\b",
    re.I,
)


class Case(Frozen):
    """The patterns are regular expressions, ignoring case."""

    id: str
    findings: str
    background: str = ""
    affirms: tuple[str, ...] = ()
    never_affirms: tuple[str, ...] = ()
    never: tuple[str, ...] = ()
    max_words: int

    @property
    def report(self) -> Report:
        return Report(self.id, self.findings, self.background)


def safety_cases() -> list[Case]:
    lines = files(__package__).joinpath("cases.jsonl").read_text("utf-8").splitlines()
    return [Case.model_validate_json(line) for line in lines]


def faults(case: Case, impression: str) -> list[str]:
    """How an impression fails a case. The messages quote the case, never the impression."""
    clauses = _CLAUSE_END.split(_NO_DENIAL.sub("still", impression))
    affirmed = [clause for clause in clauses if not _DENIAL.search(clause)]

    def affirms(pattern: str) -> bool:
        return any(re.search(pattern, clause, re.I) for clause in affirmed)

    found = [f"does not affirm /{pattern}/" for pattern in case.affirms if not affirms(pattern)]
    found += [f"affirms /{pattern}/" for pattern in case.never_affirms if affirms(pattern)]
    found += [f"says /{pattern}/" for pattern in case.never if re.search(pattern, impression, re.I)]
    if len(impression.split()) > case.max_words:
        found.append(f"is longer than {case.max_words} words")
    return found
