"""The largest inputs that are read. Each is well above real use."""

from ..errors import InputError

MAX_REPORT_CHARACTERS = 100_000
MAX_MARKUP_CHARACTERS = 4_000_000  # One report as HTML or RTF, which may hold a logo.
MAX_PDF_PAGES = 100
MAX_DOCUMENT_BYTES = 64 << 20  # What is parsed in one piece: a line, a FHIR bundle, a message.
MAX_FILE_BYTES = 32 << 30
MAX_EXPANSION = 200  # Times a file's own size, once past MAX_DOCUMENT_BYTES.
MAX_NESTING = 3

NO_TEXT = "it holds no report text"
REPORT_TOO_LONG = f"the report is longer than the limit of {MAX_REPORT_CHARACTERS:,} characters"


class RowError(Exception):
    """One report that can't be read. The message is the cause, and holds no patient text."""


class FileError(InputError):
    """A file that can't be read any further."""

    def __init__(self, location: str, cause: str) -> None:
        super().__init__(f"{location}: {cause}.")
        self.cause = cause


class EncodingError(FileError):
    """A file that is not in the encoding in which it was read."""
