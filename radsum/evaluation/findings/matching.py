"""Counts the findings that an impression had to keep, dropped, stated and made up."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from .reader import VAGUE, Finding, read_findings, read_statements

SIGNATURE = "terms:2|uncertain:stated|side:checked"

T = TypeVar("T")


class FindingCounts(NamedTuple):
    expected: int
    omitted: int
    stated: int
    unsupported: int


def count_findings(findings: str, reference: str, output: str) -> FindingCounts:
    concluded, written = read_findings(reference), read_findings(output)
    described = read_findings(findings) if concluded or written else []
    kept = []
    for conclusion in _distinct(concluded):
        is_named = any(_names(each, conclusion) for each in written)
        if signs := _signs(conclusion, described):
            kept.append(is_named or any(_quotes(each, sign) for each in written for sign in signs))
        elif statements := _statements_about(conclusion, findings):
            kept.append(is_named or _repeats(output, statements))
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
    """What a conclusion rests on in the findings, as a glioma on a mass: the closest matches."""
    related = [each for each in described if _related(conclusion, each)]
    return _best(
        [each for each in related if _same(conclusion, each)] or related,
        lambda each: (bool(conclusion.names & each.names), len(conclusion.context & each.context)),
    )


def _statements_about(conclusion: Finding, findings: str) -> list[frozenset[str]]:
    """For a diagnosis that the findings only describe, those that share the most words with it."""
    sharing = [each for each in read_statements(findings) if each & conclusion.stems]
    return _best(sharing, lambda each: (len(each & conclusion.stems),))


def _best(candidates: Sequence[T], score: Callable[[T], tuple[int, ...]]) -> list[T]:
    highest = max(map(score, candidates), default=None)
    return [each for each in candidates if score(each) == highest]


def _names(written: Finding, conclusion: Finding) -> bool:
    """As exactly as the conclusion does or more so, and in the same anatomy."""
    is_as_exact = conclusion.names & (written.names | written.general_names)
    return bool(is_as_exact) and _related(written, conclusion) and not _apart(written, conclusion)


def _repeats(output: str, statements: Sequence[frozenset[str]]) -> bool:
    written = read_statements(output)
    return any(2 * len(each & own) > len(each) for each in statements for own in written)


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
    shares_exact_name = bool((first.names & second.names) - VAGUE)
    return _related(first, second) and (shares_exact_name or not _apart(first, second))


def _apart(first: Finding, second: Finding) -> bool:
    return bool(first.context and second.context and first.context.isdisjoint(second.context))


def _quotes(written: Finding, sign: Finding) -> bool:
    shorter = min(len(written.context), len(sign.context))
    return _same(written, sign) and 2 * len(written.context & sign.context) >= shorter
