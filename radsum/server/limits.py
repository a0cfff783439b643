"""What bounds the server's time and memory, whatever its clients do."""

from starlette.exceptions import HTTPException

MAX_REPORTS = 1000
MAX_BODY_BYTES = 4 * 2**20
MAX_HELD_BYTES = 8 * MAX_BODY_BYTES  # Of all requests together.
SMALL_BODY_BYTES = 64 * 2**10  # There is always room for a body of this size.
MAX_CONNECTIONS = 512  # Half of the usual limit on open files.
CLIENT_SECONDS = 30  # To send a whole request, or to read a whole reply.

STOPPING = "The server is stopping; try again."


class BusyError(HTTPException):
    def __init__(self) -> None:
        super().__init__(429, "The queue is full; try again.", {"retry-after": "1"})
