"""Download the one public collection of reports: Open-i's Indiana chest X-rays."""

import hashlib
import tempfile
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

from ..errors import InputError, RadsumError
from ..storage.digests import file_digest
from ..storage.workspace import disk_errors

OPENI_URL = "https://openi.nlm.nih.gov/imgs/collections/NLMCXR_reports.tgz"
OPENI_SHA256 = "8fb6de7eec73d8c3665067ad4bb003ccd57f971ae316d2642e1627ac7268667a"
OPENI_FILE = "NLMCXR_reports.tgz"
OPENI_LICENCE = (
    "Indiana University Chest X-ray Collection (Demner-Fushman et al., 2016), from Open-i, "
    "U.S. National Library of Medicine. Licence: CC BY-NC-ND 4.0: give credit, no commercial "
    "use, and share no changed copy (https://creativecommons.org/licenses/by-nc-nd/4.0/)."
)
_MAX_BYTES = 64 << 20
_TIMEOUT_SECONDS = 60


def download(url: str, sha256: str, target: Path) -> None:
    """The target appears only once its hash is right. A right one is not fetched again."""
    if not url.startswith(("https://", "http://")):
        raise InputError("The address must begin with https:// or http://.")
    with disk_errors(target):
        if target.exists():
            if file_digest(target) != sha256.lower():
                raise InputError(f"{target} is another file; move it, or choose another --output.")
            return
    content = _get(url)
    if (found := hashlib.sha256(content).hexdigest()) != sha256.lower():
        raise RadsumError(f"The download's SHA-256 is {found}, not {sha256}. Nothing was saved.")
    with disk_errors(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            partial = Path(folder, target.name)
            partial.write_bytes(content)
            partial.replace(target)


def _get(url: str) -> bytes:
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            content: bytes = response.read(_MAX_BYTES + 1)
    except HTTPError as error:
        raise RadsumError(f"{url} answered {error.code}.") from None
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", None) or type(error).__name__
        raise RadsumError(f"Can't reach {url}: {cause}. Give a mirror with --url.") from None
    if len(content) > _MAX_BYTES:
        raise RadsumError(f"{url} sent more than the limit of {_MAX_BYTES >> 20} MiB.")
    return content
