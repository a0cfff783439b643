"""Counts the findings that an impression had to keep, dropped, stated and made up."""

from collections.abc import Sequence
from typing import NamedTuple

from .reader import VAGUE, Finding, read_findings

SIGNATURE = "terms:1|uncertain:stated|side:checked"


class FindingCounts(NamedTuple):
    expected: int
    omitted: int
    stated: int
    unsupported: int


def count_findings(findings: str, reference: str, output: str) -> FindingCounts:
    concluded, written = read_findings(reference), read_findings(output)
    described = read_findings(findings) if concluded or written else []
    kept = [
        _is_kept(conclusion, signs, written)
        for conclusion in _distinct(concluded)
        if (signs := _signs(conclusion, described))
    ]
    supported = [
        any(_related(finding, other) for other in (*described, *concluded))
        for finding in _distinct(written)
    ]
    return FindingCounts(len(kept), kept.count(False), len(supported), supported.count(False))


def changed_findings(before: str, after: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of the findings that an edit added, and of those that it removed."""
    old, new = read_findings(before), read_findings(after)
    return _lacking(new, old), _lacking(old, new)


def _lacking(findings: Sequence[Finding], others: Sequence[Finding]) -> tuple[str, ...]:
    """A name that is only a stem of the text's own word is not given out."""
    return tuple(
        min((name for name in finding.names if not name.endswith("-")), default="other")
        for finding in _distinct(findings)
        if not any(_same(finding, other) for other in others)
    )


def _signs(conclusion: Finding, described: Sequence[Finding]) -> list[Finding]:
    """What a conclusion rests on in the findings, as a glioma on a mass."""
    related = [each for each in described if _related(conclusion, each)]
    return [each for each in related if _same(conclusion, each)] or related


def _is_kept(conclusion: Finding, signs: Sequence[Finding], written: Sequence[Finding]) -> bool:
    """It may be worded as the reference has it, or as the findings do."""
    return any(
        _same(conclusion, each) or any(_quotes(each, sign) for sign in signs) for each in written
    )


def _distinct(findings: Sequence[Finding]) -> list[Finding]:
    kept: list[Finding] = []
    for finding in findings:
        if not any(_same(finding, other) for other in kept):
            kept.append(finding)
    return kept


def _related(first: Finding, second: Finding) -> bool:
    """One is the other, or a kind of it, and they are not on opposite sides."""
    return {first.side, second.side} != {"left", "right"} and bool(
        first.names & (second.names | second.general_names) or second.names & first.general_names
    )


def _same(first: Finding, second: Finding) -> bool:
    apart = first.context and second.context and first.context.isdisjoint(second.context)
    return _related(first, second) and bool(not apart or (first.names & second.names) - VAGUE)


def _quotes(written: Finding, sign: Finding) -> bool:
    shorter = min(len(written.context), len(sign.context))
    return _same(written, sign) and 2 * len(written.context & sign.context) >= shorter
