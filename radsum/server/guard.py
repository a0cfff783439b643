"""What every request passes: the Host check, the token and the limits on its body."""

import asyncio
import base64
import hmac
import ipaddress
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..failure import safe_error
from ..progress import say
from .limits import MAX_BODY_BYTES, MAX_HELD_BYTES, SMALL_BODY_BYTES, STOPPING, BusyError
from .metrics import Metrics

PROBES = ("/health", "/ready", "/ping")  # These need no token.

_CLIENT_LEFT = 499  # As nginx counts it. It is never sent.
_TOO_LARGE = f"A request may have at most {MAX_BODY_BYTES} bytes."
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


class Guard:
    def __init__(
        self, app: ASGIApp, *, hosts: Collection[str], token: str | None, metrics: Metrics
    ) -> None:
        self._app, self._token, self._metrics = app, token, metrics
        self._hosts = {"localhost", *(host.lower() for host in hosts)}
        self._held = 0  # The bytes of all bodies that are arriving or being answered.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, started, status = Request(scope, receive), time.perf_counter(), 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        async def refuse(error: HTTPException) -> None:
            if not status:
                reply = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
                await reply(scope, receive, send_with_headers)

        try:
            self._admit(scope["path"], request.headers)
            async with self._body(request) as body:
                await self._answer_while_connected(request, body, send_with_headers)
        except HTTPException as error:
            await refuse(error)
        except ClientDisconnect:
            status = status or _CLIENT_LEFT
        except asyncio.CancelledError:  # The drain is over.
            await refuse(HTTPException(503, STOPPING))
        except Exception as error:
            # Left to uvicorn, its message and traceback would be logged.
            say(f"A request failed: {safe_error(error)}")
            await refuse(HTTPException(500, "The request failed; the server's log says where."))
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.seconds.labels(route, status).observe(time.perf_counter() - started)
        return None

    def _admit(self, path: str, headers: Headers) -> None:
        if not self._is_our_host(headers.get("host", "")):
            raise HTTPException(400, "This Host is not allowed; see `radsum serve --allow-host`.")
        if self._token and path not in PROBES and not _carries(headers, self._token):
            ask = {"www-authenticate": 'Basic realm="radsum"'}
            raise HTTPException(401, "Send the token as a bearer token, or as the password.", ask)
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)

    @asynccontextmanager
    async def _body(self, request: Request) -> AsyncIterator[bytes]:
        chunks, size = [], 0
        try:
            async for chunk in request.stream():
                chunks.append(chunk)
                size += len(chunk)
                self._held += len(chunk)
                if size > MAX_BODY_BYTES:
                    raise HTTPException(413, _TOO_LARGE)
                if size > SMALL_BODY_BYTES and self._held > MAX_HELD_BYTES:
                    raise BusyError
            yield b"".join(chunks)
        finally:
            self._held -= size
            chunks.clear()  # An error's traceback would keep them until the next collection.

    async def _answer_while_connected(self, request: Request, body: bytes, send: Send) -> None:
        """Cancelling the route takes its reports out of the queue."""
        messages: asyncio.Queue[Message] = asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": body})
        answer = asyncio.ensure_future(self._app(request.scope, messages.get, send))
        # After the whole body, the only message left is that the client has gone.
        gone = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait((answer, gone), return_when=asyncio.FIRST_COMPLETED)
            if not answer.done():
                raise ClientDisconnect
            answer.result()
        finally:
            answer.cancel()
            gone.cancel()

    def _is_our_host(self, header: str) -> bool:
        """Any address passes: DNS rebinding, which this check is against, needs a name."""
        try:
            host = urlsplit(f"//{header}").hostname or ""
            return host in self._hosts or bool(ipaddress.ip_address(host))
        except ValueError:
            return False


def _carries(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").encode("latin-1").partition(b" ")
    if scheme.lower() == b"basic":  # What a browser can send by itself.
        try:
            given = base64.b64decode(given).partition(b":")[2]
        except ValueError:
            return False
    return hmac.compare_digest(given, token.encode())
