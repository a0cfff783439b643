"""The reader's linear half: a logistic regression on a sentence's words and kinds of term.

It errs on other sentences than the encoder does, so the mean of the two is better than either.
"""

import re
import zlib
from itertools import pairwise

from .clinical.mentions import find_mentions
from .clinical.terms import terms
from .text.content import denies_something_normal

WEIGHTS_FILE = "ngrams.npy"  # By hashed feature and head; the last row is the bias.
BUCKETS = 1 << 17

_TOKEN = re.compile(r"[^\W_]+|[#+?-]")
_TOLD_APART = frozenset({"filler", "joiner", "break", "change", "denial", "resolved"})


def hint(text: str) -> str:
    """What the word lists make of it. They know terms that a small encoder doesn't."""
    hints = {each.tier if each.asserted else "denied" for each in find_mentions(text)}
    hints |= {"missing"} if denies_something_normal(text) else set()
    return " ".join(sorted(hints | {term.kind for term in terms(text)} & {"normal", "unknown"}))


def buckets(text: str) -> list[int]:
    tokens, found, hinted = _TOKEN.findall(text.lower()), terms(text), hint(text)
    kinds = [t.kind + t.value * (t.kind in _TOLD_APART) for t in found]
    kinds = ["^", *(kind for kind in kinds if kind != "filler"), "$"]
    features = {
        *tokens,
        *map(" ".join, pairwise(tokens)),
        *(f"K{kinds[at : at + size]}" for size in (1, 2, 3) for at in range(len(kinds) - size + 1)),
        *(f"V{term.value}" for term in found),
        *(f"H{each}" for each in (hinted, *hinted.split())),
        *(f"M{each.finding} {each.asserted}" for each in find_mentions(text)),
    }
    return sorted({zlib.crc32(feature.encode()) % BUCKETS for feature in features})
