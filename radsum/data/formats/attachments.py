"""The text of one document, be it a file or an attachment: PDF, Word, RTF, HTML or plain text."""

import codecs
import io
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..cells.markup import html_text, plain_text, rtf_text, table_row
from ..cells.patients import record_number
from ..limits import (
    MAX_DOCUMENT_BYTES,
    MAX_PDF_PAGES,
    MAX_REPORT_CHARACTERS,
    REPORT_TOO_LONG,
    RowError,
)
from ..sections.headings import opening_role
from ..sections.wording import is_observation

HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--.{0,2000}?-->\s*){0,5}"
    rb"<(?:!doctype html"
    rb"|(?:html|head|body|meta|style|div|p|b|strong|span|font|table|pre|h\d|br)\b)",
    re.IGNORECASE | re.DOTALL,
)
_DECLARED = re.compile(
    rb"<(?:meta[^>]{0,200}charset|\?xml[^>]{0,200}encoding)=[\"']?([\w-]+)", re.I
)
_EDGE_LINES = 4  # How far a page's header or footer may reach.
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_MARKS = {f"{_WORD}tab": "\t", f"{_WORD}br": "\n", f"{_WORD}noBreakHyphen": "-"}
_WORD_UNSEEN = re.compile(r"\}(?:pPr|del|moveFrom|Fallback)$")


def document_text(content: bytes, charset: str) -> str:
    """The format is known by the content: senders often name it wrongly."""
    if content.startswith(b"%PDF"):
        return _pdf_text(content)
    if content.startswith(b"PK\x03\x04"):
        return _word_text(content)
    if content.lstrip().startswith(b"{\\rtf"):
        return rtf_text(content.decode("cp1252", errors="replace"))
    is_html = HTML.match(content) is not None
    if is_html and (declared := _DECLARED.search(content, 0, 4096)):
        charset = declared[1].decode()
    try:
        text = codecs.decode(content, charset).removeprefix("\ufeff")
        if "\0" in text:
            raise UnicodeError
    except (ValueError, LookupError, TypeError):
        raise RowError("the document is not text, or is in an undeclared encoding") from None
    if not is_html and text.lstrip().startswith("<?xml"):
        raise RowError("the attachment is XML of a kind that is not read")
    return html_text(text) if is_html else plain_text(text)


def _pdf_text(content: bytes) -> str:
    import pypdf

    logger = logging.getLogger("pypdf")  # Its warnings may quote the file.
    logger.handlers, logger.propagate = [logging.NullHandler()], False
    texts: list[str] = []
    try:
        pages = pypdf.PdfReader(io.BytesIO(content)).pages
        if len(pages) > MAX_PDF_PAGES:
            raise RowError(f"the PDF has more than the limit of {MAX_PDF_PAGES} pages")
        for page in pages:
            texts.append(page.extract_text())
            if sum(map(len, texts)) > MAX_REPORT_CHARACTERS:
                raise RowError(REPORT_TOO_LONG)
            if not texts[-1].strip() and len(page.images):
                raise RowError("a page of the PDF is a picture, with no text to read")
    except RowError:
        raise
    except Exception:  # The library has no one error.
        raise RowError("the PDF is damaged or needs a password") from None
    if not "".join(texts).strip():
        raise RowError("the PDF has no text to read")
    return "\n".join(_without_running_heads(texts))


def _without_running_heads(pages: list[str]) -> Iterator[str]:
    """A line that stands at the edge of every page is kept only at the top of the first."""
    lines = [page.strip().splitlines() for page in pages]

    def form(line: str) -> str:
        return re.sub(r"(?i)(?<=page )\d+", "", line.strip())

    edges = Counter(
        each for page in lines for each in {*map(form, page[:_EDGE_LINES] + page[-_EDGE_LINES:])}
    )
    for number, page in enumerate(lines):
        for at, line in enumerate(page):
            is_edge = (number > 0 and at < _EDGE_LINES) or at >= len(page) - _EDGE_LINES
            runs = is_edge and edges[form(line)] == len(pages) > 1
            if not runs or is_observation(line) or opening_role(line) or line.endswith("."):
                yield line


def _word_text(content: bytes) -> str:
    import docx

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_DOCUMENT_BYTES:
                raise RowError(REPORT_TOO_LONG)
        document = docx.Document(io.BytesIO(content))
        heads = (rel.target_part for rel in document.part.rels.values() if "/header" in rel.reltype)
        # Of a page's header, only the patient's number is wanted.
        number = record_number("\n".join(_word_content(each.element) for each in heads))
        text = _word_content(document.element.body)
    except RowError:
        raise
    except Exception:  # The library has no one error.
        raise RowError("it is not a sound Word document; save it as .docx or text") from None
    return f"MRN: {number}\n{text}" if number else text


def _word_content(element: Any) -> str:
    """The library's own `text` leaves out form fields, text boxes and tracked insertions."""
    if not isinstance(element.tag, str) or _WORD_UNSEEN.search(element.tag):
        return ""
    if element.tag == f"{_WORD}t":
        return str(element.text or "")
    if element.tag == f"{_WORD}tr":
        return table_row([_word_content(cell) for cell in element]) + "\n"
    text = _WORD_MARKS.get(element.tag) or "".join(map(_word_content, element))
    return f"{text}\n" if element.tag == f"{_WORD}p" else text
