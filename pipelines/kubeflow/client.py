"""Kubeflow Pipelines' API, with sign-in, paging, timeouts and plain errors.

It uses the generated client that kfp.Client wraps. kfp.Client itself sets no timeout, prints to
stdout, mixes in settings from the home folder, and ends a schedule's run when it deletes it.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import kfp_server_api as api
from urllib3 import Retry
from urllib3.exceptions import HTTPError

from ...errors import InputError, RadsumError
from ...runs.config.cluster import ClusterSettings

TOKEN_VARIABLE = "RADSUM_KUBEFLOW_TOKEN"
_PAGE_SIZE = 100
_SIGN_IN = f"sign-in failed. Check cluster.token_file or {TOKEN_VARIABLE}"
_ALLOW_ACCOUNT = (
    "Add the account to ALLOWEDSERVICEACCOUNTS in the deployment ml-pipeline. On a multi-user "
    "Kubeflow you also need the verb `use` on it."
)


class UnavailableError(RadsumError):
    """Kubeflow may answer later."""


class Kubeflow:
    def __init__(self, cluster: ClusterSettings, *, timeout: float = 60, retries: int = 2) -> None:
        if not cluster.endpoint:
            raise InputError("Name Kubeflow's address with --endpoint or cluster.endpoint.")
        if cluster.ca_file and not Path(cluster.ca_file).is_file():
            raise InputError(f"cluster.ca_file: {cluster.ca_file} is not a file.")
        self.cluster = cluster
        self._timeout = (timeout, timeout)  # The client ignores a lone float.
        self.ui = cluster.kubeflow_ui or cluster.endpoint
        configuration = api.Configuration(host=cluster.endpoint)
        configuration.ssl_ca_cert = cluster.ca_file
        # A POST that reached the server is never repeated: it could start a second run.
        configuration.retries = Retry(
            retries,
            redirect=False,
            backoff_factor=0.3,
            status_forcelist=(429, 502, 503, 504),
            raise_on_status=False,
        )
        self._client = api.ApiClient(configuration)
        self.experiments = api.ExperimentServiceApi(self._client)
        self.pipelines = api.PipelineServiceApi(self._client)
        self.uploads = api.PipelineUploadServiceApi(self._client)
        self.runs = api.RunServiceApi(self._client)
        self.schedules = api.RecurringRunServiceApi(self._client)

    def call(self, method: Callable[..., Any], *arguments: object, **options: object) -> Any:
        action = method.__name__.rpartition("_service_")[2].replace("_", " ")
        attempt = f"Kubeflow at {self.cluster.endpoint} can't {action}"
        if token := self._token():
            self._client.set_default_header("Authorization", f"Bearer {token}")
        try:
            answer = method(*arguments, **options, _request_timeout=self._timeout)
        except api.ApiException as error:
            raise _explained(attempt, error, token) from None
        except HTTPError as error:
            cause = type(getattr(error, "reason", error)).__name__
            raise UnavailableError(f"{attempt}: no answer ({cause}).") from None
        # The client takes any page for an empty answer.
        if not self._client.last_response.data.lstrip().startswith("{"):
            raise InputError(f"{attempt}: this is not the address of its API.")
        return answer

    def every(self, method: Callable[..., Any], field: str, **options: object) -> Iterator[Any]:
        token = None
        while True:
            page = self.call(method, page_size=_PAGE_SIZE, page_token=token, **options)
            yield from getattr(page, field) or ()
            if not (token := page.next_page_token):
                return

    def named(self, name: str, method: Callable[..., Any], field: str, **options: object) -> Any:
        equals = {"operation": "EQUALS", "key": "display_name", "stringValue": name}
        found = self.every(method, field, filter=json.dumps({"predicates": [equals]}), **options)
        return next(found, None)

    def _token(self) -> str:
        """Read for each request, because Kubernetes renews a mounted token."""
        origin = self.cluster.token_file
        try:
            token = Path(origin).read_bytes() if origin else os.getenvb(TOKEN_VARIABLE.encode())
        except OSError as error:
            raise InputError(f"cluster.token_file: {origin}: {error.strerror}.") from None
        if (origin or token) and not re.fullmatch(rb"\s*[!-~]+\s*", token or b""):
            raise InputError(f"{origin or TOKEN_VARIABLE} must hold a token and nothing else.")
        return (token or b"").decode().strip()


def _explained(attempt: str, error: Any, token: str) -> RadsumError:
    if error.status == 401 or 300 <= error.status < 400:  # A proxy redirects to its sign-in page.
        return RadsumError(f"{attempt}: {_SIGN_IN}.")
    said = ""
    with suppress(ValueError, TypeError, AttributeError):
        body = json.loads(error.body)
        said = str(body.get("message") or body.get("error_message") or "")
    said = " ".join((said.replace(token, "***") if token else said).split())[:500]
    message = f"{attempt}: HTTP {error.status}. {said}".strip()
    if re.search("account.* not allowed|serviceaccounts", said):
        message += f" {_ALLOW_ACCOUNT}"
    if error.status >= 500 or error.status == 429:
        return UnavailableError(message)
    return InputError(message) if error.status == 400 else RadsumError(message)
