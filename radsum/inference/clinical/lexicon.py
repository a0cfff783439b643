"""Reads the word tables that lie beside this file.

Wordings are separated by commas. In one, `a|b` is either word, `a?` may be absent, and `a*` is any
word that starts so. Plurals and British spellings are implied. A wording in several records has all
their meanings: "bibasilar" is a side and a zone. The value `=` is the word itself.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path

Meaning = tuple[str, str]  # A kind of term, and its value.

_BRITISH = re.compile(r"[ao](?=e[a-z]{2})|(?<=[a-z]{2}o)u(?=r)")


def _table(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", restval=""))


def singular(word: str) -> str:
    if len(word) < 4 or word[-1] != "s" or word.endswith(("ss", "is", "us")):
        return word
    if word.endswith("ies") and len(word) > 4 and word != "overlies":
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes")) else word[:-1]


def spelling(word: str) -> str:
    """One key for a word's plural and its British and American spellings."""
    word = _BRITISH.sub("", singular(word)).replace("ise", "ize").replace("isa", "iza")
    return word[:-2] + "er" if word.endswith(("tre", "bre")) else word


FINDINGS = {row["name"]: row for row in _table("findings")}
_ANATOMY, _CUES = _table("anatomy"), _table("cues")
REGIONS = {row["name"]: row["region"] for row in _ANATOMY}
DIRECTIONS = {(row["kind"], row["value"]): row["direction"] for row in _CUES}
# What a general word means beside an organ: "enlarged" said of the heart is cardiomegaly.
COMPOUNDS: dict[str, dict[str, str]] = {}
for _row in _table("compounds"):
    COMPOUNDS.setdefault(_row["word"], {}).update(
        dict.fromkeys(_row["beside"].split(", "), _row["finding"])
    )
_AFFIXES = [name for name in FINDINGS if "*" in name]


def finding_record(name: str) -> dict[str, str] | None:
    """A finding's own record, or that of the ending or beginning that marks it as one."""
    if name in FINDINGS:
        return FINDINGS[name]
    for affix in _AFFIXES:
        if name.endswith(affix[1:]) if affix[0] == "*" else name.startswith(affix[:-1]):
            return FINDINGS[affix]
    return None


def _records() -> Iterator[tuple[Meaning, str]]:
    yield from ((("finding", name), row["wordings"]) for name, row in FINDINGS.items())
    yield from ((("anatomy", row["name"]), row["wordings"]) for row in _ANATOMY)
    for row in _table("modifiers") + _CUES + _table("filler"):
        yield (row.get("kind", "filler"), row["value"]), row["wordings"]


def _index() -> tuple[dict[tuple[str, ...], list[Meaning]], dict[str, list[Meaning]]]:
    phrases: defaultdict[tuple[str, ...], list[Meaning]] = defaultdict(list)
    stems: defaultdict[str, list[Meaning]] = defaultdict(list)
    key = cache(spelling)
    for (kind, value), wordings in _records():
        for wording in filter(None, wordings.split(", ")):
            if wording.endswith("*"):
                stems[key(wording[:-1] + "_")[:-1]].append((kind, value))
                continue
            for choice in product(*(slot.replace("?", "|").split("|") for slot in wording.split())):
                phrase = tuple(map(key, filter(None, choice)))
                meaning = kind, " ".join(choice) if value == "=" else value
                if meaning not in phrases[phrase]:
                    phrases[phrase].append(meaning)
    return dict(phrases), dict(stems)


PHRASES, STEMS = _index()
OPENINGS = frozenset(phrase[:length] for phrase in PHRASES for length in range(1, len(phrase)))
