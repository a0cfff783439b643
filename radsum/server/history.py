"""The registry, read-only: the versions, and each one's lineage and evaluation."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from ..errors import InputError, RadsumError
from ..evaluation.results import HEADLINE, LABELS
from ..registry.history import Version, evaluation_page, list_versions
from ..registry.lineage import views as lineage_views
from ..registry.lineage.graph import lineage_of
from ..registry.models import resolve
from ..registry.store import Store
from ..schema import Frozen
from ..storage.workspace import MissingError
from .messages import problems

# A stored page may style itself, but can run and load nothing.
_INERT = {"content-security-policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'"}


class History(Frozen):
    versions: list[Version]
    labels: dict[str, str]


def history_routes(store: Store) -> APIRouter:
    routes = APIRouter(prefix="/versions", responses=problems(404, 422, 503))

    @routes.get("")
    def versions() -> History:
        """Every version of the ensemble with its verdict and scores, oldest first."""
        with _registry_errors():
            labels = {metric: LABELS[metric] for metric in HEADLINE}
            return History(versions=list_versions(store), labels=labels)

    @routes.get("/{version}/lineage", response_class=HTMLResponse)
    def lineage(version: int) -> HTMLResponse:
        """Where a version came from."""
        with _registry_errors():
            page = lineage_views.page(lineage_of(store, resolve(store, version)))
            return HTMLResponse(page, headers=_INERT)

    @routes.get("/{version}/evaluation", response_class=HTMLResponse)
    def evaluation(version: int) -> HTMLResponse:
        """A version's evaluation report."""
        with _registry_errors():
            return HTMLResponse(evaluation_page(store, resolve(store, version)), headers=_INERT)

    return routes


@contextmanager
def _registry_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, MissingError):
        raise HTTPException(404, "There is no such version, or it has no such page.") from None
    except RadsumError as error:
        raise HTTPException(503, str(error)) from None
