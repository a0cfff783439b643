"""The registry, read-only: the versions, and each one's review, lineage and evaluation."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from ..errors import InputError, RadsumError
from ..evaluation.results import HEADLINE, LABELS, under_todays_names
from ..registry.history import Version, evaluation_page, list_versions
from ..registry.ledger import Ledger
from ..registry.lineage import views as lineage_views
from ..registry.lineage.graph import lineage_of
from ..registry.models import resolve
from ..registry.store import Store
from ..schema import Frozen
from ..storage.workspace import MissingError
from .messages import problems
from .review.differences import DifferingReports, differing_reports
from .review.page import review_page, rival_of

# A page that is also written as a file may style itself, but can run and load nothing.
_INERT = {"content-security-policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'"}


class History(Frozen):
    versions: list[Version]
    labels: dict[str, str]


_NEEDS_TOKEN = (
    "These reports are patient text, so only a server that has a token shows them. "
    "`radsum compare` lists them too."
)


def history_routes(store: Store, *, has_token: bool) -> APIRouter:
    routes = APIRouter(prefix="/versions", responses=problems(404, 422, 503))

    @routes.get("")
    def versions() -> History:
        """Every version of the ensemble with its standing and scores, oldest first."""
        with _registry_errors():
            labels = {metric: LABELS[metric] for metric in HEADLINE}
            found = [
                each.model_copy(update={"scores": under_todays_names(each.scores, each.signatures)})
                for each in list_versions(store)
            ]
            return History(versions=found, labels=labels)

    @routes.get("/{version}", response_class=HTMLResponse)
    def review(version: int) -> HTMLResponse:
        """What a person needs to decide on a version: its verdict, changes and checks."""
        with _registry_errors():
            links = _links(version, "Review", root="..")
            return HTMLResponse(review_page(store, resolve(store, version), links))

    @routes.get("/{version}/differences", responses=problems(403, 429))
    def differences(version: int) -> DifferingReports:
        """Test reports that a version and the champion draft differently. They are patient text."""
        if not has_token:  # Any user of the machine could read them.
            raise HTTPException(403, _NEEDS_TOKEN)
        with _registry_errors():
            ref = resolve(store, version)
            if not (rival := rival_of(Ledger.read(store), ref)):
                raise HTTPException(404, "There was no champion to compare this version with.")
            return differing_reports(store, rival, ref)

    @routes.get("/{version}/lineage", response_class=HTMLResponse)
    def lineage(version: int) -> HTMLResponse:
        """Where a version came from."""
        with _registry_errors():
            found = lineage_of(store, resolve(store, version))
            page = lineage_views.page(found, _links(version, "Lineage"))
            return HTMLResponse(page, headers=_INERT)

    @routes.get("/{version}/evaluation", response_class=HTMLResponse)
    def evaluation(version: int) -> HTMLResponse:
        """A version's evaluation report."""
        with _registry_errors():
            page = evaluation_page(store, resolve(store, version), _links(version, "Evaluation"))
            return HTMLResponse(page, headers=_INERT)

    return routes


def _links(version: int, here: str, root: str = "../..") -> dict[str, str]:
    """They are relative, so that they hold behind a proxy's prefix."""
    pages = {
        "All versions": "#history-title",
        "Review": f"versions/{version}",
        "Evaluation": f"versions/{version}/evaluation",
        "Lineage": f"versions/{version}/lineage",
    }
    return {name: f"{root}/{path}" for name, path in pages.items() if name != here}


@contextmanager
def _registry_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, MissingError):
        raise HTTPException(404, "There is no such version, or it has no such page.") from None
    except RadsumError as error:
        raise HTTPException(503, str(error)) from None
