"""Who is acting: the user whom a tracking server has signed in, or else this machine's login."""

import os
import pwd
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..errors import RadsumError
from ..schema import Frozen
from .store import Store

_CURRENT_USER = "/api/2.0/mlflow/users/current"
_NO_LOGIN = 2**32 - 1


class Actor(Frozen):
    who: str
    signed_in: bool = False  # A tracking server confirmed `who`.
    login: str = ""  # Otherwise the operating system's account, whatever `who` says.
    stated: str = ""  # On a server, RADSUM_ACTOR: who says that they used a shared account.

    @property
    def described(self) -> str:
        if self.signed_in:
            return self.who + f" (stated: {self.stated})" * bool(self.stated)
        is_stated = self.login and not self.who.startswith(f"{self.login}@")
        return self.who + f" (login: {self.login})" * bool(is_stated)

    def may_be(self, other: "Actor") -> bool:
        """Whether they could be one person. An unconfirmed name never differs from a confirmed."""
        return (other.signed_in and not self.signed_in) or bool(self._names & other._names)

    @property
    def _names(self) -> set[str]:
        # Up to 0.3.0 the login was recorded only as user@host.
        login = self.who if self.signed_in else self.login or self.who.partition("@")[0]
        return {self.who.casefold(), login.casefold()}


def login_name() -> str:
    """From the kernel, since anyone can set USER. Linux keeps the first login through sudo."""
    uid = _NO_LOGIN
    with suppress(OSError):
        uid = int(Path("/proc/self/loginuid").read_text())
    uid = os.getuid() if uid == _NO_LOGIN else uid
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:  # A container's user may have no name.
        return f"uid {uid}"


@lru_cache(maxsize=8)
def signed_in_user(store: Store) -> str:
    """Empty for an embedded store, and for a server that has no sign-in."""
    if not store.uri.startswith(("http://", "https://")):
        return ""
    uri = store.client.tracking_uri
    from mlflow.exceptions import MlflowException
    from mlflow.utils.credentials import get_default_host_creds
    from mlflow.utils.rest_utils import http_request

    cause = "it is unreachable or failing"
    with suppress(MlflowException, ValueError, KeyError):
        response = http_request(get_default_host_creds(uri), _CURRENT_USER, "GET")
        if response.status_code == 404:
            return ""
        cause = f"it answered with HTTP {response.status_code}"
        return str(response.json()["user"]["username"])
    raise RadsumError(f"MLflow can't say who is signed in: {cause}.")
