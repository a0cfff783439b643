"""Where the sentences of a report begin and end."""

import re

# Opening with one class of characters lets the search skip all others quickly.
_BREAK = re.compile(
    r"""
    [.!?\n•|TN]
    (?: (?P<stop> (?:(?<=[.!])|(?<=\S\?)) [.!?]* (?= [\s)"']|$ )
                | (?<=[a-zA-Z]{2}\.) (?=[A-Za-z]{2}) | (?<=\.) (?=[A-Z][a-z]) )
      | (?P<line> (?<=\n) \s* )
      | (?P<opener> (?<=[a-z][ ]T) (?=(?:here|he)[ ][a-z]) | (?<=[a-z][ ]N) (?=o[ ][a-z]) )
      | (?<=[•|]) )
    """,
    re.VERBOSE,
)
_ABBREVIATION = re.compile(r"\b(?:vs|approx|dr|e\.g|i\.e|[ap]\.m|cf|fig|st|incl|resp)$", re.I)
_UNIT = re.compile(r"[cm]m\. [a-z]")
_UNFINISHED = re.compile(
    r"(?:,|\b(?:an?|the|of|in|on|at|to|or|and|with|without|no|not|is|are|for|than|left|right"
    r"|small|large|mild|moderate|focal|acute|pleural|pulmonary))\s*$",
    re.I,
)
_CONTINUES = re.compile(r"(?:or|and|of|is|are|ha(?:s|ve)|with|in|which|seen|identified)\b", re.I)
_NEW_ITEM = re.compile(r"[-*]|\d{1,2}[.)]\s|[A-Z][a-z]|A [a-z\d]|[A-Za-z /]{3,30}:|(?i:no|there)\b")
_BACKGROUND = re.compile(r"(?:\w+ )?(?:history|indication|reason)[\w ]{0,20}:", re.I)
_LIST_MARK = re.compile(r"(?:[\s*>#,;:)\"']|-(?!ve\b)|\(?\d{1,2}[.)](?=\s|$|[A-Z][a-z]))*")
_CONTENT = re.compile(r"[^\W_]")
# A line shorter than this ended because its writer ended it, not at a margin.
_WRAPPED_LINE = 55
_NARROWEST, _RAGGED = 35, 5
# A sentence that starts within a line, or one that starts a line and ends on the next.
_PROSE = re.compile(r"[A-Za-z]{3}\. +[A-Z]|^[A-Z][^\n.]*\n[a-z][^\n.]*\.", re.M)


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Each sentence's (start, end), with its full stop and without its list mark."""
    spans = []
    start = line_start = 0
    margin = _margin(text)
    for match in _BREAK.finditer(text):
        at, after = match.span()
        if match.lastgroup == "line":
            ends = _line_ends_sentence(
                text[line_start:at], match[0], text[after : after + 32], margin
            )
            line_start = after
            if not ends:
                continue
        elif match.lastgroup == "stop":
            if _ABBREVIATION.search(text, max(start, at - 6), at) or (
                _UNIT.match(text, max(at - 2, 0)) and not text[start:at].islower()
            ):
                continue
            at = after
        elif match.lastgroup == "opener":
            after = at
        spans.append((start, at))
        start = after
    spans.append((start, len(text)))
    return [span for start, end in spans if (span := _trimmed(text, start, end))]


def _margin(text: str) -> int:
    """A line that the next word would take past this was wrapped. Prose shows its own margin."""
    if "\n" in text and _PROSE.search(text):
        return min(max(_NARROWEST, *map(len, text.split("\n"))) - _RAGGED, _WRAPPED_LINE)
    return _WRAPPED_LINE


def _line_ends_sentence(line: str, gap: str, following: str, margin: int) -> bool:
    if gap.count("\n") > 1:
        return True
    if line.rstrip().endswith(":"):
        return False
    if _UNFINISHED.search(line[-16:]) and not _NEW_ITEM.match(following):
        return False
    if _NEW_ITEM.match(following) or _BACKGROUND.match(line):
        return True
    reach = len(line) + (len(following.partition(" ")[0]) if margin < _WRAPPED_LINE else 0)
    return reach < margin and not _CONTINUES.match(following)


def _trimmed(text: str, start: int, end: int) -> tuple[int, int] | None:
    mark = _LIST_MARK.match(text, start, end)
    start = mark.end() if mark else start
    if not _CONTENT.search(text, start, end):
        return None
    return start, start + len(text[start:end].rstrip())
