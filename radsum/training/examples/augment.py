"""Makes harder examples from labelled ones, in ways that leave the right label known."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from ...cleaning import BLANK
from .load import Example, Label

_SHARE = 0.25
_SHORT_WORDS = 12
_MARKS = re.compile(r"[,;:]|\.(?!\d)")
_JOINERS = (" ", " ", "; ", ", ", ", and ", ". ")
_CUT_AFTER = re.compile(r"^(?:\S+ ){1,4}?(?:an?|the|of|small|large|mild|new)(?= )")


def augmented(examples: Sequence[Example], seed: int) -> Iterator[Example]:
    random, short = Random(seed), defaultdict[Label, list[str]](list)
    for each in examples:
        if len(each.sentence.split()) <= _SHORT_WORDS:
            short[each.label].append(each.sentence)
    for each in random.sample(examples, int(len(examples) * _SHARE)):
        kind, words = random.random(), each.sentence.split()
        if each.label in ("none", "unreadable"):
            continue
        if kind < 0.04 and (cut := _CUT_AFTER.match(each.sentence)) and cut[0].startswith("There"):
            yield Example(cut[0], "unreadable")
        elif kind < 0.15 and len(words) > 6:
            words.insert(random.randrange(len(words)), BLANK)
            yield Example(" ".join(words), each.label)
        elif len(words) <= 2 * _SHORT_WORDS and short["normal"]:
            # A finding counts however much that is normal stands around it.
            parts = [*random.choices(short["normal"], k=random.choice((1, 1, 2))), each.sentence]
            random.shuffle(parts)
            joiner = random.choice(_JOINERS)
            text = joiner.join(part.rstrip(".") for part in parts)
            yield Example(_MARKS.sub("", text) if joiner == " " else f"{text}.", each.label)
