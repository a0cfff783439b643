"""Reads which findings a text affirms, each with its side and the words around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

_ROWS = [
    line.split("\t")
    for line in files(__package__).joinpath("terms.tsv").read_text("utf-8").splitlines()
    if not line.startswith("#")
]
_GENERAL = {name: frozenset(general.split(",")) - {""} for name, _, general, _ in _ROWS}
VAGUE = frozenset(name for name, vague, _, _ in _ROWS if vague)
# A disease that no row lists is known by its ending, and named by its stem.
_BY_ENDING = r"(?!diagnos|prognos|anastomos|lordos|symphys)\w{3,}(?=itis\b|osis\b|pathy\b|iasis\b)"
_TERM = re.compile(
    r"\b(?:"
    + "".join(f"(?P<t{index}>{row[3]})|" for index, row in enumerate(_ROWS))
    + f"(?P<stem>{_BY_ENDING}))"
)
_BRITISH = re.compile(r"(?<=h)a(?=em)|\bo(?=e[ds])|(?<=[fc])a(?=ec)")
_SENTENCE_END = re.compile(r"(?<!\d)\.|\.(?!\d)|[;\n]")
_CLAUSE_START = re.compile(
    r"\b(?:but|however|although|except|apart from|other than|aside from)\b|,(?= there )"
)
_NO_DENIAL = re.compile(
    r"\b(?:no|without) (?:\w+ ){0,2}changes? (?:in|of|to)\b"
    r"|\b(?:not|cannot)(?: \w+){0,2} (?:excluded?|ruled? out)\b"
    r"|\b(?:not|partial(?:ly)?|incomplete(?:ly)?|near(?:ly)?) (?:\w+ )?resol\w+"
)
_DENIES_WHAT_FOLLOWS = re.compile(
    r"\b(?:no|not|nor|neither|without|negative for|(?:free|clear|absence|lack|resolution) of"
    r"|removal of|to (?:exclude|rule out|evaluate|assess))\b"
)
_DENIES_WHAT_PRECEDES = re.compile(
    r"\b(?:not (?:\w+ )?(?:seen|identified|present|evident|visible|visuali[sz]ed|demonstrated"
    r"|observed|detected|noted|found|appreciated|enlarged|dilated|widened|thickened)"
    r"|no longer|absent|none|resolved|removed|excluded|ruled out|negative\W*$)\b"
)
_NORMAL = re.compile(r"(?<!than )\b(?:normal(?! pressure)|unremarkable|preserved|physiologic)")
_PHRASE_START = re.compile(r",|\b(?:and|with|causing|as well as)\b")
_READING = re.compile(
    r",? ?\b(?:(?:consistent|compatible|in keeping) with|suggest\w*|likely|probabl\w+|possibl\w+"
    r"|suspicious|concerning|represent\w*|indicat\w+|versus|or)\b"
)
_SIDE = re.compile(r"\b(left|right|bi(?=lateral|basal|basilar)|both)")
_LONG_WORD = re.compile(r"\b[a-z]{4,}")
_STEM_LETTERS = 5


def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM_LETTERS] for word in _LONG_WORD.findall(text))


_FILLER = _stems(
    "there with this that these those which from have been also both within into more some are "
    "left right bilateral sided side small mild moderate large severe slight minimal multiple "
    "seen noted observed present visible identified shows showing evidence findings appearance "
    "signs changes consistent compatible suggestive likely probable possible measuring "
    "approximately size area region level associated previous prior stable examination study"
)


@dataclass(frozen=True, slots=True, repr=False)
class Finding:
    """What one phrase affirms. "An opacity, likely pneumonia" is one finding with two names."""

    names: frozenset[str]
    general_names: frozenset[str]
    side: str  # "left", "right", or empty for both or neither.
    context: frozenset[str]  # The stems of its sentence's other words, which mostly say where.

    @property
    def stems(self) -> frozenset[str]:
        return self.context | _stems(" ".join(self.names))


def read_findings(text: str) -> list[Finding]:
    return [finding for sentence in _sentences(text) for finding in _in_sentence(sentence)]


def read_statements(text: str) -> list[frozenset[str]]:
    """The stems of what each sentence affirms, whether or not the list has a name for it."""
    return [stems for sentence in _sentences(text) if (stems := _affirmed_stems(sentence))]


def _sentences(text: str) -> Iterator[str]:
    return map(str.strip, _SENTENCE_END.split(text.lower()))


def _normalized(sentence: str) -> str:
    return _NO_DENIAL.sub("still", _BRITISH.sub("", sentence))


@lru_cache(maxsize=100_000)
def _affirmed_stems(sentence: str) -> frozenset[str]:
    return _stems(" ".join(_affirmed_phrases(_normalized(sentence)))) - _FILLER


@lru_cache(maxsize=100_000)
def _in_sentence(sentence: str) -> tuple[Finding, ...]:
    sentence = _normalized(sentence)
    named = [
        (names, _side(phrase))
        for phrase in _affirmed_phrases(sentence)
        if (names := frozenset(map(_name, _TERM.finditer(phrase))))
    ]
    context = _stems(_TERM.sub("_", sentence)) - _FILLER if named else frozenset()
    return tuple(Finding(names, _general(names), side, context) for names, side in named)


def _affirmed_phrases(sentence: str) -> Iterator[str]:
    for clause in _CLAUSE_START.split(sentence):
        denial = _DENIES_WHAT_FOLLOWS.search(clause)
        after = _DENIES_WHAT_PRECEDES.search(clause)
        if after and (not denial or after.start() <= denial.start()):
            clause = clause[: after.start()].rpartition(",")[0]
        elif denial:
            clause = clause[: denial.start()]
        phrases = _PHRASE_START.split(_READING.sub(" ", clause))
        yield from (phrase for phrase in phrases if not _NORMAL.search(phrase))


def _name(match: re.Match[str]) -> str:
    return f"{match['stem']}-" if match["stem"] else _ROWS[int(str(match.lastgroup)[1:])][0]


def _general(names: frozenset[str]) -> frozenset[str]:
    return frozenset(general for name in names for general in _GENERAL.get(name, ()))


def _side(phrase: str) -> str:
    sides = set(_SIDE.findall(phrase))
    return sides.pop() if sides in ({"left"}, {"right"}) else ""
