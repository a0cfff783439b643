"""One spelling for white space, de-identification blanks and dates, whatever the format."""

import re
import unicodedata
from datetime import date, datetime

BLANK = "____"
_BLANKS = re.compile(r"\[\*\*[^\]\n]{0,200}\]|\[REDACTED\]|_{3,}|X{4,}|\bXXX\b")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\ufeff\ud800-\udfff]")
_NEW_LINE_OF_THOUGHT = re.compile(r"[A-Z•*-]|\d{1,2}[.)] |[a-z]{3,20}:")
_RUNS_ON = re.compile(r"(?:[;,]|\b(?:an?|the|of|or|and|no|with|without|for|to|is|are))$", re.I)
_FULL_STOP = re.compile(r"\.(?!\d)")
_YEAR_FIRST = re.compile(r"((?:19|2\d)\d\d)(?:[-/.](\d\d?)[-/.](\d\d?)(?!\d)|(\d\d)(\d\d))")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def clean_text(text: str) -> str:
    """Wrapped lines are joined. A break that may end a statement or a heading stays."""
    text = unicodedata.normalize("NFC", text)
    if "_" in text or "XXX" in text or "[" in text:
        text = _BLANKS.sub(BLANK, text)
    if text.isprintable():
        return " ".join(text.split())
    pieces: list[str] = []
    is_list = not _FULL_STOP.search(text)
    for raw in _INVISIBLE.sub("", text).splitlines():
        if line := " ".join(raw.split()):
            if pieces:
                # "No effusion / Right pneumothorax" must not become one negated sentence.
                begins = is_list or _NEW_LINE_OF_THOUGHT.match(line)
                apart = begins and not _RUNS_ON.search(pieces[-1][-10:])
                pieces.append("\n" if apart else " ")
            pieces.append(line)
    return "".join(pieces)


def clean_date(text: str, date_format: str | None) -> str:
    """YYYY-MM-DD, or the text as it is: 01/02/2024 is never guessed at."""
    try:
        if not _ISO_DAY.match(text) and date_format:
            return datetime.strptime(text, date_format).date().isoformat()
        if match := _YEAR_FIRST.match(text):
            return date(*(int(part) for part in match.groups() if part)).isoformat()
    except ValueError:
        pass
    return text


def day_number(text: str) -> int:
    """The ordinal of a cleaned date, or 0 where there is none or it was not understood."""
    try:
        return date.fromisoformat(text).toordinal() if _ISO_DAY.fullmatch(text) else 0
    except ValueError:
        return 0
