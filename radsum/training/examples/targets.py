"""The reader's training rows, from labelled examples and from a source's own reports."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from random import Random

from ...inference.clinical.mentions import find_mentions
from ...inference.clinical.terms import terms
from ...inference.read import HEADS, encoder_input
from ...inference.split import split_findings
from ...report import Report
from .alignment import abnormal_statements, reported
from .load import Example, Label

Row = tuple[str, tuple[int, ...]]

_UNKNOWN = -1
_TRUE_OF: dict[Label, tuple[str, ...]] = {
    "none": (),
    "normal": ("normal",),
    "minor": ("abnormal",),
    "significant": ("abnormal", "significant"),
    "urgent": ("abnormal", "significant", "urgent"),
    "limited": ("limited",),
    "unreadable": ("unreadable",),
}


def targets(label: Label) -> tuple[int, ...]:
    return tuple(int(head in _TRUE_OF[label]) for head in HEADS)


def example_rows(examples: Iterable[Example], unhinted: float = 0) -> Iterator[Row]:
    """A share goes without its hint, or the encoder would only repeat the rules' mistakes."""
    random = Random(0)
    for each in examples:
        text = f"| {each.sentence}" if random.random() < unhinted else encoder_input(each.sentence)
        yield text, targets(each.label)


def source_rows(reports: Iterable[Report], most: int, seed: int) -> list[Row]:
    """An impression shows which sentences mattered; only what it plainly shows is a label.

    It never teaches that a named finding is normal, since radiologists pass over many.
    """
    answers: defaultdict[str, list[dict[str, int]]] = defaultdict(list)
    for report in reports:
        texts = [each.with_heading for each in split_findings(report.findings)]
        is_normal = not abnormal_statements(report.impression)
        for text, was_reported in zip(texts, reported(texts, report.impression), strict=True):
            named = any(mention.asserted for mention in find_mentions(text))
            calm = any(term.kind in ("normal", "denial") for term in terms(text))
            if was_reported and (named or not calm):
                answers[text].append({"normal": 0, "abnormal": 1, "unreadable": 0})
            elif is_normal and not named and calm:
                answers[text].append(dict.fromkeys(HEADS[1:], 0))
            elif is_normal and not named:
                answers[text].append({"significant": 0, "urgent": 0, "unreadable": 0})
    rows = [
        (encoder_input(text), tuple(first.get(head, _UNKNOWN) for head in HEADS))
        for text, (first, *others) in answers.items()
        if all(other == first for other in others)
    ]
    return Random(seed).sample(rows, min(most, len(rows)))
