"""The API's page, made from its OpenAPI document."""

import json
import re
import shlex
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer
from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup, escape

from ..data.limits import MAX_REPORT_CHARACTERS
from .limits import CLIENT_SECONDS, MAX_BODY_BYTES, MAX_CONNECTIONS, MAX_REPORTS

# This only documents the token; the guard checks it.
TOKEN = HTTPBearer(auto_error=False, description="The server's RADSUM_TOKEN, if it has one.")
OVERVIEW = f"""\
## Requests

Send JSON in UTF-8, with `Content-Type: application/json`. Every impression is a draft, for a \
radiologist to check and sign. The examples are synthetic.

## The token

If the server was started with `RADSUM_TOKEN`, every route but `/health`, `/ready` and `/ping` \
needs `Authorization: Bearer TOKEN`. A browser asks for it as the password, with any user name.

## Limits

A body may have {MAX_BODY_BYTES // 2**20} MiB and {MAX_REPORTS:,} reports, or fewer if the \
server's `--queue` is smaller. A report of more than {MAX_REPORT_CHARACTERS:,} characters, or with \
no readable finding, gets a row with `error`, and the others are drafted.

A client has {CLIENT_SECONDS} seconds to send its request, and as long to read the reply. The \
server keeps {MAX_CONNECTIONS} connections, and drops the work of one that closes. After a 429 or \
a 503 it is safe to send the request again.
"""


def reference_routes() -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    templates.filters.update(prose=_prose, json=json.dumps, quoted=shlex.quote)

    @routes.get("/docs")
    def docs(request: Request) -> HTMLResponse:
        page = templates.get_template("docs.html.j2")
        return HTMLResponse(page.render(request.app.openapi(), url=request.base_url))

    return routes


def _prose(markdown: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(markdown))))
