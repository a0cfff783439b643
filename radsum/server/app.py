"""The routes."""

import csv
from collections.abc import Collection, Sequence
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from ..data.sample.reports import SAMPLE_SIZES, sample_reports
from .guard import Guard
from .history import history_routes
from .limits import MAX_REPORTS
from .messages import (
    Inspection,
    InvocationBody,
    Predictions,
    ReportBody,
    Results,
    SummarizeBody,
    problems,
)
from .reference import OVERVIEW, TOKEN, reference_routes
from .service import Service

_FOLDER = Path(__file__).parent
_SAMPLES_A_STYLE = 6
_MOST_PROBLEMS = 5
_FIELDS = {
    "columns",
    "data",
    *ReportBody.model_fields,
    *SummarizeBody.model_fields,
    *InvocationBody.model_fields,
}


def create_app(service: Service, *, hosts: Collection[str], token: str | None) -> FastAPI:
    # FastAPI's own /docs runs a script from a CDN, on the origin that sees patient text.
    app = FastAPI(
        title="radsum",
        description=OVERVIEW,
        version=version("radsum"),
        docs_url=None,
        redoc_url=None,
    )
    app.add_middleware(Guard, hosts=hosts, token=token, metrics=service.metrics)
    app.add_exception_handler(RequestValidationError, _malformed)
    history = history_routes(service.store, has_token=bool(token))
    for routes in (_drafting(service), history, _metrics(service)):
        app.include_router(routes, dependencies=[Depends(TOKEN)], responses=problems(401))
    for routes in (_probes(service), _page(), reference_routes()):
        app.include_router(routes)
    app.mount("/page", StaticFiles(directory=_FOLDER / "page"))
    return app


def _drafting(service: Service) -> APIRouter:
    routes = APIRouter(responses=problems(400, 408, 413, 422, 429, 503))

    @routes.post("/summarize")
    async def summarize(body: SummarizeBody) -> Results:
        """One row for each report, in order, drafted by the champion."""
        return Results(results=await service.summarize(body.reports))

    @routes.post("/invocations")
    async def invocations(body: InvocationBody | bytes, request: Request) -> Predictions:
        """The same rows through MLflow's scoring protocol, as JSON or as `text/csv`."""
        try:
            if isinstance(body, bytes):
                if not request.headers.get("content-type", "").startswith("text/csv"):
                    raise HTTPException(422, "Send a JSON object, or text/csv.")
                body = InvocationBody.from_csv(body)
            records = body.records()
        except (ValueError, csv.Error):
            raise HTTPException(422, "The table must be UTF-8, with rows of one length.") from None
        try:
            reports = SummarizeBody.model_validate({"reports": records}).reports
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        return Predictions(predictions=await service.summarize(reports))

    @routes.post("/inspect")
    async def inspect(body: ReportBody) -> Inspection:
        """The champion's and the challenger's work on one report, as the page shows it."""
        return await service.inspect(body)

    return routes


def _probes(service: Service) -> APIRouter:
    routes = APIRouter()

    @routes.get("/health")
    async def health() -> dict[str, str]:
        """Answers as long as the process is alive."""
        return {"status": "ok"}

    @routes.get("/ping", responses=problems(503))
    @routes.get("/ready", responses=problems(503))
    async def ready() -> dict[str, int]:
        """The version being served."""
        return {"model_version": service.champion().version}

    return routes


def _metrics(service: Service) -> APIRouter:
    routes = APIRouter()

    @routes.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """Metrics for Prometheus."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return routes


def _page() -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.get("/")
    def page() -> FileResponse:
        return FileResponse(_FOLDER / "page" / "index.html")

    @routes.get("/samples")
    def samples() -> dict[str, str]:
        return {
            f"{style} {number}": f"{report.background}\n\nFINDINGS: {report.findings}"
            for style in SAMPLE_SIZES
            for number, report in enumerate(sample_reports(style, _SAMPLES_A_STYLE, seed=1), 1)
        }

    return routes


def _malformed(request: Request, error: Exception) -> JSONResponse:
    """FastAPI's own reply would echo the input."""
    assert isinstance(error, RequestValidationError)
    if isinstance(error.body, bytes) and "json" not in request.headers.get("content-type", ""):
        return JSONResponse({"detail": "Send JSON, with `Content-Type: application/json`."}, 422)
    if any(problem["type"] == "too_long" for problem in error.errors()):
        return JSONResponse({"detail": f"A request may have at most {MAX_REPORTS} reports."}, 413)
    causes = (
        f"{_field_path(problem['loc'])}: {problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors()[:_MOST_PROBLEMS]
    )
    return JSONResponse({"detail": "; ".join(causes)}, 422)


def _field_path(location: Sequence[int | str]) -> str:
    """Only our own field names: a client's could be text from a report."""
    known = [str(part) for part in location if isinstance(part, int) or part in _FIELDS]
    return ".".join(known) or "request"
