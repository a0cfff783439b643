"""Drafts one report with the champion and the challenger, and compares the two drafts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from starlette.exceptions import HTTPException

from ...cleaning import clean_text
from ...data.holdout import is_control
from ...inference.batch import source_error
from ...registry.refs import CHALLENGER, CHAMPION
from ...report import Unreadable
from ..messages import Difference, Inspection, Work
from .loading import LoadedModel, Numbered, read

_WORD = re.compile(r"\S+")


def inspect(models: Mapping[str, LoadedModel], numbered: Numbered) -> Inspection:
    report = read(numbered)
    if isinstance(report, Unreadable):
        raise HTTPException(422, report.reason)
    first = models.get(CHAMPION) or models[CHALLENGER]
    if error := source_error(report.source, *(each.bundle for each in models.values())):
        raise HTTPException(422, error)
    works = [
        Work(
            alias=alias,
            model_version=model.version,
            warning=model.warning,
            reranker=model.reranker,
            **model.bundle.trace([report], report.source or None)[0],
        )
        for alias in (CHAMPION, CHALLENGER)
        if (model := models.get(alias))
    ]
    if len(works) == 2:
        drafts = [[item["sentence"] for item in work.evidence] for work in works]
        works[0].differences, works[1].differences = differences(*drafts)
    _, record = numbered
    rest = set_aside(clean_text(str(record.get("text") or record.get("findings"))), report.findings)
    # Without an id, the hash would be of the text and not of the patient.
    control = bool(report.patient_id or report.has_id) and is_control(report, dict(first.control))
    return Inspection(findings=report.findings, control=control, set_aside=rest, models=works)


def set_aside(text: str, findings: str) -> list[str]:
    """The text that is not in the findings. It is found by diffing, so nothing is missed."""
    sides = [[text], [findings]]
    for _ in range(2):  # The second round matches what was moved to the findings' end.
        sides = [
            [texts[each.sentence][each.start : each.end] for each in found]
            for texts, found in zip(sides, differences(*sides), strict=True)
        ]
    return [rest for rest in sides[0] if rest.strip("*#:. ").lower() != "findings"]


def differences(one: Sequence[str], other: Sequence[str]) -> list[list[Difference]]:
    """For each of two drafts, the runs of words that the other lacks.

    A sentence that is in both drafts is never a difference, whatever its position.
    """
    shared = set(one) & set(other)
    words = [
        [
            (index, word)
            for index, sentence in enumerate(draft)
            if sentence not in shared
            for word in _WORD.finditer(sentence)
        ]
        for draft in (one, other)
    ]
    first, second = ([word[0] for _, word in each] for each in words)
    matcher = SequenceMatcher(a=first, b=second)
    found: list[list[Difference]] = [[], []]
    for tag, start, end, other_start, other_end in matcher.get_opcodes():
        if tag != "equal":
            found[0] += _runs(words[0][start:end])
            found[1] += _runs(words[1][other_start:other_end])
    return found


def _runs(words: Sequence[tuple[int, re.Match[str]]]) -> Iterator[Difference]:
    for index, group in groupby(words, lambda each: each[0]):
        run = [word for _, word in group]
        yield Difference(sentence=index, start=run[0].start(), end=run[-1].end())
