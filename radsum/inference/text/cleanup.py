"""Removes list numbers and de-identification blanks, and puts numbers back on whole sentences."""

import re
from collections.abc import Sequence

_FIRST_NUMBER = re.compile(r"\s*1[.)](?!\d)")
# After a sentence's end, so that "1.5 cm", "T12." and "grade 1." survive.
_LIST_NUMBER = re.compile(r"(?:^|(?<=[.;]\s)|(?<=[a-z]\.))\d{1,2}[.)](?!\d)\s*")
_BLANK = re.compile(r"\[\*\*.*?\*\*\]|_{2,}|\bX{4}\b")
_SPACE_BEFORE_MARK = re.compile(r" (?=[.,;:](?!\d))")
_STRAY_MARKS = re.compile(r"^[.,;: ]+(?!\d)|(?<=\.)[.,]+|[,;:]+(?=[.,])")


def is_numbered(text: str) -> bool:
    return bool(_FIRST_NUMBER.match(text))


def clean(text: str) -> str:
    text = " ".join(_BLANK.sub(" ", text).split())
    return _STRAY_MARKS.sub("", _SPACE_BEFORE_MARK.sub("", _LIST_NUMBER.sub("", text))).strip()


def join_sentences(sentences: Sequence[str], *, numbered: bool) -> str:
    if numbered:
        return " ".join(f"{number}. {text}" for number, text in enumerate(sentences, 1))
    return " ".join(sentences)
