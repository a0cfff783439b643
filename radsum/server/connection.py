"""Bounds the number of connections, and how long a client may keep the server waiting.

uvicorn times neither a request's arrival nor its reply's departure, and its own limit on
connections would let stalled ones shut out the probes.
"""

import asyncio
import json
from http import HTTPStatus
from typing import cast

from uvicorn.protocols.http.h11_impl import H11Protocol

from .limits import CLIENT_SECONDS, MAX_CONNECTIONS, STOPPING


class Connection(H11Protocol):
    _deadline: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_clock()
        if len(self.connections) > MAX_CONNECTIONS:
            everyone = cast(set[Connection], self.connections)
            waiting = (each for each in everyone if not each._is_being_answered())
            longest = min(waiting, key=lambda each: each._deadline.when())
            longest._drop(503, "The server has too many connections; try again.")

    def on_response_complete(self) -> None:
        if self in self.connections:
            self._deadline.cancel()
            self._start_clock()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        if self.cycle and self.cycle.more_body:  # The drain is for requests that have arrived.
            self._drop(503, STOPPING)
        else:
            super().shutdown()

    def _start_clock(self) -> None:
        self._deadline = self.loop.call_later(CLIENT_SECONDS, self._time_out)

    def _time_out(self) -> None:
        if self._is_being_answered():
            self._start_clock()
        else:
            self._drop(408, f"A request must arrive within {CLIENT_SECONDS} seconds.")

    def _is_being_answered(self) -> bool:
        cycle = self.cycle
        return bool(cycle) and not (
            cycle.more_body or cycle.response_complete or self.flow.write_paused
        )

    def _drop(self, status: int, detail: str) -> None:
        if not self.cycle or not self.cycle.response_started:
            body = json.dumps({"detail": detail})
            self.transport.write(
                f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nconnection: close\r\n"
                f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
                f"{body}".encode()
            )
        self.connections.discard(self)
        self.transport.abort()
