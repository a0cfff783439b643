"""Findings laid out as a table, a checklist or a denied list, each put as one plain sentence.

Split like prose, a row would lose its "no" and become a finding.
"""

import re
from collections.abc import Iterator

from .content import kinds_of

_Sentence = tuple[int, int, str]  # Where it stands in the findings, and its text.

_ITEM = r"(?:[-*•]|\d{1,2}[.)])[ ]?"
_ANSWER = r"(?:none|nil|no|n|absent|negative|neg|not[ ]seen|yes|y|present|positive|normal)"
_FORM = re.compile(
    rf"""
      (?P<table> ^ (?: [^\n|]{{0,80}} \| [^\n]{{1,200}} (?:\n|$) ){{2,}} )
    | (?P<box> (?:\[[ x✓]?\]|[☐☑☒]) [ ]? [^\n\[☐☑☒]{{1,80}} )
    | (?P<leader> ^ [^\n.]{{1,60}} (?:\.[ ]?){{3,}} [^\n]{{1,80}} $ )
    | (?P<answer> ^ [^\n.:]{{1,40}} :? \n {_ANSWER} \.? $ )
    | (?P<denied> (?:^|(?<=\.[ ])) [^\n.:]{{0,40}}
        \b(?: no [ ] (?:\w+[ ]){{0,2}} (?:evidence|signs?) [ ] of | negative [ ] for
            | negatives | absence [ ] of | none [ ] of [ ] the [ ] following [\w ]{{0,20}} ) :
        (?: \n {_ITEM} [^\n.:]{{1,60}} \.? (?=\n|$) )+ )
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_TICKED = re.compile(r"\[[x✓]\]|[☑☒]", re.I)


def forms(findings: str) -> Iterator[tuple[int, int, list[_Sentence]]]:
    """Where each form stands, and what it states."""
    for match in _FORM.finditer(findings):
        start, text = match.start(), match[0].rstrip()
        if match.lastgroup == "answer" and "finding" not in kinds_of(text):
            continue  # An organ's heading, which holds for the lines below too.
        if match.lastgroup == "table":
            statements = list(_rows(start, text))
        else:
            statements = [(start, start + len(text), _statement(match.lastgroup, text))]
        yield start, match.end(), statements


def _statement(kind: str | None, text: str) -> str:
    if kind == "box":
        name = text.partition("]")[2] if text[0] == "[" else text[1:]
        return name.strip() if _TICKED.match(text) else f"{name.strip(' .')}: no"
    if kind == "denied":
        items = [re.sub(f"^{_ITEM}", "", line).rstrip(".,;") for line in text.split("\n")[1:]]
        return f"No {' or '.join(items)}."
    return re.sub(r" ?(?:\. ?){3,}|:?\n", ": ", text, count=1)


def _rows(start: int, table: str) -> Iterator[_Sentence]:
    lines = list(re.finditer(r".*\w.*", table))
    rows = [[cell.strip() for cell in line[0].strip(" |").split("|")] for line in lines]
    # A first row with an answer or a number in it is no header.
    is_header = len(rows) > 1 and not re.search(rf"\d|\b{_ANSWER}\b", lines[0][0], re.I)
    is_header = is_header and all(len(row) == len(rows[0]) > 1 for row in rows)
    for line, (name, *cells) in list(zip(lines, rows, strict=True))[is_header:]:
        if is_header:
            cells = [f"{title}: {cell}" for title, cell in zip(rows[0][1:], cells, strict=True)]
        text = f"{name}: {'; '.join(cells)}" if cells else name
        yield start + line.start(), start + line.end(), text
