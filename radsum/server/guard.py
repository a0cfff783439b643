"""What every request passes: the Host check, the token and the size limit."""

import base64
import hmac
import ipaddress
import time
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..failure import safe_error
from ..progress import say
from .metrics import Metrics

MAX_BODY_BYTES = 4 * 2**20
PROBES = ("/health", "/ready", "/ping")  # These need no token.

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

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, received, status = time.perf_counter(), 0, 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            app = self._refusal(scope["path"], Headers(scope=scope)) or self._app
            await app(scope, receive_within_limit, send_with_headers)
        except Exception as error:
            # Left to uvicorn, its message and traceback would be logged.
            say(f"A request failed: {safe_error(error)}")
            if not status:
                failed = _reply(500, "The request failed; the server's log says where.")
                await failed(scope, receive, send_with_headers)
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.seconds.labels(route, status).observe(time.perf_counter() - started)
        return None

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        if not self._is_our_host(headers.get("host", "")):
            return _reply(400, "This Host is not allowed; see `radsum serve --allow-host`.")
        if self._token and path not in PROBES and not _carries(headers, self._token):
            refusal = _reply(401, "Send the token as a bearer token, or as the password.")
            refusal.headers["www-authenticate"] = 'Basic realm="radsum"'
            return refusal
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return _reply(413, _TOO_LARGE)
        return None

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


def _reply(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
