"""Converts HTML and RTF to plain text, keeping lines, paragraphs and table rows."""

import re
from collections.abc import Sequence
from html import unescape
from html.parser import HTMLParser

from ..limits import MAX_MARKUP_CHARACTERS, REPORT_TOO_LONG, RowError

_TAG = re.compile(
    r"</?(?:html|body|p|div|span|b|i|u|em|strong|font|table|tr|td|[uo]l|li|h[1-6]|pre)"
    r"(?:\s+[\w:-]+\s*=[^<>]{0,500})?\s*/?>",
    re.IGNORECASE,
)
_BLOCK = re.compile(r"<(?:p|div|br|li|tr|paragraph|item)\b", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:nbsp|lt|gt|amp|quot|apos|deg|#\d{1,5}|#[xX][0-9a-fA-F]{1,4});")
# HTML tags, and their equivalents in CDA.
_PARAGRAPHS = frozenset(("p", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "hr", "paragraph"))
_LINES = frozenset(("div", "li", "dt", "dd", "section", "table", "item", "caption", "ul", "ol"))
_HIDDEN = frozenset(("style", "script", "title", "del", "s", "strike"))
_CELL_END = "\u241f"
_LONGEST_FONT = 1000


def plain_text(value: str) -> str:
    """A field's text, whether it was written as plain text, HTML or RTF."""
    if value.startswith("{\\rtf"):
        return rtf_text(value)
    if "&" in value and _ENTITY.search(value) and not _TAG.search(value):
        value = _ENTITY.sub(lambda entity: unescape(entity[0]), value)
    return html_text(value) if "<" in value and _TAG.search(value) else value


def table_row(cells: Sequence[str]) -> str:
    """Joins a row as "label: values", so that "Pneumothorax | None" stays one statement."""
    label, *values = [cell.strip() for cell in cells if cell.strip()] or [""]
    if not values or len(label) > 60 or "\n" in label:
        return "\n".join((label, *values))
    return f"{label}{'' if ':' in label or label.endswith('.') else ':'} {'  '.join(values)}"


def html_text(html: str) -> str:
    _check_size(html)
    parser = _HtmlText(keeps_lines=not _BLOCK.search(html))
    try:
        parser.feed(html)
        parser.close()
    except AssertionError:  # HTMLParser raises this for a malformed declaration.
        raise RowError("the HTML is damaged") from None
    return _join_table_rows("".join(parser.pieces))


def rtf_text(rtf: str) -> str:
    from striprtf.striprtf import font_table_group, rtf_to_text

    _check_size(rtf)
    # The library's patterns for links and fonts take cubic time on one long line.
    rtf = re.sub(r"(?<!\\)(?=\\f\d)", "\n", re.sub("(?i)hyperlink", "link", rtf))
    try:
        if max(map(len, font_table_group(rtf).split(";"))) > _LONGEST_FONT:
            raise ValueError
        if not rtf.rstrip("\0 \r\n").endswith("}"):
            raise ValueError
        text: str = rtf_to_text(re.sub(r"\\cell\b ?", _CELL_END, rtf))
    except (ValueError, TypeError, LookupError, OverflowError):
        raise RowError("the RTF is damaged or cut short") from None
    return _join_table_rows(text)


def _check_size(markup: str) -> None:
    if len(markup) > MAX_MARKUP_CHARACTERS:
        raise RowError(REPORT_TOO_LONG)


def _join_table_rows(text: str) -> str:
    lines = re.sub(rf"(?<!\s)\s*{_CELL_END}", _CELL_END, text).split("\n")
    return "\n".join(table_row(line.split(_CELL_END)) for line in lines).strip()


class _HtmlText(HTMLParser):
    def __init__(self, *, keeps_lines: bool) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._keeps_lines = keeps_lines  # True in <pre>, and in text with only inline tags.
        self._hidden_tag = ""
        self._pending_breaks = 0  # Line breaks to write before the next text.
        self._list_numbers: list[int | None] = []  # The last item number of each open list.
        self._marker = ""
        self._cell_begins = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if not self._hidden_tag and (tag in _HIDDEN or ("revised", "delete") in attrs):
            self._hidden_tag = tag
        self._keeps_lines |= tag == "pre"
        if tag in ("ol", "ul", "list"):
            self._list_numbers.append(
                0 if tag == "ol" or ("listtype", "ordered") in attrs else None
            )
        elif tag in ("li", "item") and self._list_numbers and self._list_numbers[-1] is not None:
            self._list_numbers[-1] += 1
            self._marker = f"{self._list_numbers[-1]}. "
        if tag == "br":
            self._pending_breaks += 1
        elif tag in ("td", "th"):
            self._pending_breaks = 0
            self.pieces.append(_CELL_END)
            self._cell_begins = True
        elif tag == "tr":
            self.pieces.append("\n")
        else:
            self._break_at(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag == self._hidden_tag:
            self._hidden_tag = ""
        if tag in ("ol", "ul", "list") and self._list_numbers:
            self._list_numbers.pop()
        self._break_at(tag)

    def _break_at(self, tag: str) -> None:
        self._pending_breaks = max(
            self._pending_breaks, 2 if tag in _PARAGRAPHS else int(tag in _LINES)
        )

    def handle_data(self, data: str) -> None:
        if self._hidden_tag or (not data.strip() and (self._pending_breaks or self._cell_begins)):
            return
        self.pieces.append("" if self._cell_begins else "\n" * min(self._pending_breaks, 2))
        self.pieces.append(
            self._marker + (data if self._keeps_lines else re.sub(r"\s+", " ", data))
        )
        self._pending_breaks, self._marker, self._cell_begins = 0, "", False
