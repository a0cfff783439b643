"""Finds the sentences of the findings that a radiologist's impression reports."""

from collections.abc import Sequence

from ...inference.clinical.mentions import find_mentions
from ...inference.clinical.terms import terms
from ...inference.split import split_findings

_FINDING_WEIGHT = 3
_WEIGHTS = {"anatomy": 1.5, "unknown": 1, "level": 1, "size": 1, "quality": 0.7, "side": 0.5}
_LEAST_GAIN = 2.5


def abnormal_statements(impression: str) -> list[str]:
    """Its sentences, less those that only deny something or call it normal."""
    return [text for each in split_findings(impression) if not _is_calm(text := each.with_heading)]


def reported(sentences: Sequence[str], impression: str) -> list[bool]:
    """Takes, greedily, the sentences that cover the most of what each statement still lacks."""
    contents = {at: _content(text) for at, text in enumerate(sentences) if not _is_calm(text)}
    chosen: set[int] = set()
    for statement in abnormal_statements(impression):
        lacking, least = _content(statement), _WEIGHTS["anatomy"]
        while contents:
            gains = {at: sum(lacking.get(key, 0) for key in held) for at, held in contents.items()}
            best = max(gains, key=lambda at: (gains[at], at in chosen))
            if gains[best] < least:
                break
            chosen.add(best)
            lacking = {key: weight for key, weight in lacking.items() if key not in contents[best]}
            least = _LEAST_GAIN
    return [at in chosen for at in range(len(sentences))]


def _is_calm(text: str) -> bool:
    return not any(mention.asserted for mention in find_mentions(text)) and any(
        term.kind in ("normal", "denial") for term in terms(text)
    )


def _content(text: str) -> dict[str, float]:
    found = {term.value: _WEIGHTS[term.kind] for term in terms(text) if term.kind in _WEIGHTS}
    named = (mention.finding for mention in find_mentions(text) if mention.asserted)
    return found | dict.fromkeys(named, _FINDING_WEIGHT)
