"""Announces how a run ended. The address is a credential, so no message shows it."""

import html
import logging
import os

from ..progress import say
from ..schema import Frozen
from .config.cluster import WEBHOOK_EVENTS_VARIABLE, WEBHOOK_VARIABLE, Announcement

_TIMEOUT_SECONDS = 20


class Ending(Frozen):
    event: Announcement | None
    text: str
    decision: str | None = None
    kubeflow_run: str | None = None
    kubeflow_url: str | None = None
    mlflow_run: str | None = None
    mlflow_url: str | None = None


def announce(ending: Ending) -> None:
    """A webhook that fails doesn't change how the run ended."""
    if (events := os.environ.get(WEBHOOK_EVENTS_VARIABLE)) is None:
        return
    say(ending.text)
    if ending.event in events.split(",") and (problem := _post(ending)):
        say(f"The webhook was not delivered: {problem}.")


def _post(ending: Ending) -> str | None:
    import requests
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry

    if not (url := os.environ.get(WEBHOOK_VARIABLE, "").strip()):
        return "its Secret, or that key, does not exist"
    logging.getLogger("urllib3.connectionpool").setLevel(logging.CRITICAL)  # It logs the address.
    # Chat services show `text` alone, and take angle brackets in it for markup.
    lines = (f"radsum: {ending.text}", ending.mlflow_url, ending.kubeflow_url)
    text = html.escape("\n".join(filter(None, lines)), quote=False)
    retry = Retry(
        3, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504), allowed_methods=None
    )
    with requests.Session() as session:
        session.mount(url.partition(":")[0] + "://", HTTPAdapter(max_retries=retry))
        try:
            answer = session.post(
                url,
                json=ending.model_dump() | {"text": text},
                timeout=_TIMEOUT_SECONDS,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            return type(error).__name__
    return f"HTTP {answer.status_code}" if answer.status_code >= 300 else None
