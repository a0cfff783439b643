"""Makes harder examples from labelled ones, in ways that leave the right label known."""

import re
from collections.abc import Iterator, Sequence
from random import Random

from ...cleaning import BLANK
from .load import Example

_SHARE = 0.25
_SHORT_WORDS = 12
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
