"""Makes harder examples from labelled ones, in ways that leave the right label known."""

import re
from collections.abc import Iterator, Sequence
from random import Random

from ...cleaning import BLANK
from ...inference.clinical.terms import terms
from .load import Example, frames

_SHARE = 0.22
_EXAMPLES_PER_FILLING = 1000
_SHORT_WORDS = 12
_IN_BARE_FINDING = frozenset({"finding", "anatomy", "side", "zone", "grade", "quality"})
_MARKS = re.compile(r"[,;:]|\.(?!\d)")
_JOINERS = (" ", " ", "; ", ", ", ", and ", ". ")
_CUT_AFTER = re.compile(r"There (?:is|are)(?: \w+){0,2}? (?:an?|small|large|mild|new)(?= )")


def augmented(examples: Sequence[Example], seed: int) -> Iterator[Example]:
    random = Random(seed)
    normal = [
        each.sentence.rstrip(".")
        for each in examples
        if each.label == "normal" and len(each.sentence.split()) <= _SHORT_WORDS
    ]
    denials = [text[3:] for text in normal if text.startswith("No ") and ". " not in text]
    yield from _framed(examples, random)
    for each in random.sample(examples, int(len(examples) * _SHARE)):
        kind, text, words = random.random(), each.sentence.rstrip("."), each.sentence.split()
        if each.label in ("none", "unreadable"):
            continue
        if kind < 0.15 and (cut := _CUT_AFTER.match(text)):
            yield Example(cut[0], "unreadable")
        elif kind < 0.1 and len(words) > 6:
            words.insert(random.randrange(len(words)), BLANK)
            yield Example(" ".join(words), each.label)
        # A finding counts however much that is normal stands around it.
        elif kind < 0.35:
            link = random.choice((", with no", ", without", " without", ", and there is no"))
            yield Example(f"{text}{link} {random.choice(denials)}.", each.label)
        elif len(words) <= 2 * _SHORT_WORDS:
            parts = [*random.choices(normal, k=random.choice((1, 1, 2))), text]
            random.shuffle(parts)
            joiner = random.choice(_JOINERS)
            text = joiner.join(parts)
            yield Example(_MARKS.sub("", text) if joiner == " " else f"{text}.", each.label)


def _framed(examples: Sequence[Example], random: Random) -> Iterator[Example]:
    """Bare findings, put into sentences whose frame alone decides the label."""
    short = (each.sentence for each in examples if each.label == "urgent")
    bare = [text.rstrip(".") for text in short if len(text.split()) <= 5 and _is_bare(text)]
    for frame in frames() if bare else ():
        for finding in random.choices(bare, k=len(examples) // _EXAMPLES_PER_FILLING + 1):
            yield Example(frame.sentence.replace("{}", finding.lower()), frame.label)


def _is_bare(text: str) -> bool:
    kinds = [term.kind for term in terms(text)]
    is_name = kinds[-1:] == ["finding"] and {*kinds} <= _IN_BARE_FINDING
    return is_name and text.rstrip(".").replace(" ", "").isalpha() and not text.startswith("No ")
