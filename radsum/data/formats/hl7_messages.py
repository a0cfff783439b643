"""Find the HL7 v2 messages in a feed, a batch or an interface engine's log."""

import re
from collections.abc import Iterable, Iterator

from ..limits import MAX_DOCUMENT_BYTES, RowError

MESSAGE_START = re.compile(r"(?<![A-Z0-9])MSH(?P<bar>[^\w\s])[^\w\s]{3,5}(?P=bar)")
_NAMES = (
    "(?:MSA|ERR|SFT|UAC|EVN|PID|PD1|PRT|ARV|NK1|PV[12]|MRG|IN[123]|GT1|AL1|DG1|ORC|OBR|OBX|NTE|ADD"
    "|TQ[12]|TXA|CTD|CTI|FT1|SPM|ROL|CON|IPC|DSC|[FB][HT]S|Z[A-Z0-9]{2})"
)
_SEGMENT = re.compile(rf"{_NAMES}(?:[^\w\s]|$)")
_SPELT_RETURN = re.compile(rf"(?:<CR>(?:<LF>)?|\\r(?:\\n)?|#015|\^M)(?={_NAMES}\||<FS>|#034|$)")
_FRAME = re.compile(r"[\x0b\x1c\n]|<(?:FS|EB)>$")
_LOG_LINE = re.compile(
    r"\W{0,3}(?:\d{2,4}[-/]\d\d?[-/]\d{2,4}[ T]\d\d?:\d\d|\d\d:\d\d:\d\d|[A-Z][a-z]{2} +\d\d? \d\d:"
    r"|(?:INFO|DEBUG|WARN|WARNING|ERROR|TRACE)\b)"
)
_TEXT_FIELD = {"OBX": 5, "NTE": 3}
_CHARSETS = {"8859/1": "cp1252", "UNICODE UTF-8": "utf-8", "UNICODE": "utf-8", "ASCII": "ascii"}


def split_messages(lines: Iterable[str]) -> Iterator[list[str]]:
    """Each message's lines, from its MSH to the next."""
    message: list[str] = []
    size = 0
    for whole in lines:
        for line in _SPELT_RETURN.sub("\r", _FRAME.sub("", whole)).split("\r"):
            if not _SEGMENT.match(line) and (start := MESSAGE_START.search(line)):
                if message:
                    yield message
                message, size, line = [], 0, line[start.start() :]
            elif not message:
                continue
            if size <= MAX_DOCUMENT_BYTES:
                message.append(line)
                size += len(line)
    if message:
        yield message


def segments_of(lines: list[str]) -> list[str]:
    """Without a log's own lines. Text after a raw line break, or in ADD, rejoins its segment."""
    if sum(map(len, lines)) > MAX_DOCUMENT_BYTES:
        raise RowError(f"the message is larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB")
    bar, repeat = lines[0][3], lines[0][5]
    segments = [[lines[0]]]  # Each in pieces.
    bars, has_stray = 0, False
    for line in lines[1:]:
        if _LOG_LINE.match(line):
            logged = re.search(rf"\s(?={_NAMES}{re.escape(bar)})", line)
            line = line[logged.end() :] if logged else line if bar in line else "\0"
        last = segments[-1]
        is_open = bars == _TEXT_FIELD.get(last[0][:3]) and not has_stray
        if line.startswith(f"ADD{bar}") and last[0][:3] in _TEXT_FIELD:
            if is_open:
                is_new_line = last[-1].endswith((".", ":")) and line[4:5].isupper()
                last.append(repeat * is_new_line + line[4:])
                bars += line.count(bar) - 1
            else:
                segments.append(_repeated(last[0], max(line[4:].split(bar), key=len), bar))
        elif line[3:4] in ("", bar) and _SEGMENT.match(line):
            if has_stray and line[:3] in _TEXT_FIELD:
                raise RowError("a line stands between two HL7 segments, and belongs to neither")
            segments.append([line])
            bars, has_stray = line.count(bar), False
        elif is_open and line != "\0":
            last.append(repeat + line)
            bars += line.count(bar)
        elif line.strip("\0 ") and line[3:4] != bar:
            has_stray = True
    return ["".join(pieces) for pieces in segments]


def _repeated(segment: str, text: str, bar: str) -> list[str]:
    """A segment like this one, with other text."""
    fields = segment.split(bar, 12)[:12]
    at = _TEXT_FIELD[fields[0]]
    return [bar.join((*(field[:200] for field in fields[:at]), text, *fields[at + 1 :]))]


def declared_charset(header: str) -> str:
    """Python's name for the charset in MSH-18, or the empty string."""
    name = "".join(header.split(header[3])[17:18]).partition(header[5])[0].strip().upper()
    return _CHARSETS.get(name) or name.replace("8859/", "iso8859-")
