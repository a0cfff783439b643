"""Loads a version as a user would, in a fresh process, and judges it on the safety cases."""

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...registry.artifacts import opened, scratch_folder
from ...registry.models import fetch, location
from ...registry.refs import Check, ModelRef
from ...registry.store import Store
from .cases import Case, faults, safety_cases, team_cases
from .data import kept_or_written
from .settings import PromotionSettings

LOADS = "loads in a fresh process"
_SAFE = "safety cases"
_OWN = "your safety cases"
_INPUTS = ("id", "findings", "background", "modality", "body_part")
_MOST_SECONDS = 1800
_STORE_VARIABLES = ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI")
_PROBE = Path(__file__).with_name("probe.py")


class _LoadError(Exception):
    """Its message is safe to record."""


def safety_checks(store: Store, version: ModelRef, settings: PromotionSettings) -> list[Check]:
    kinds = {_SAFE: safety_cases(settings.bundled_cases), _OWN: team_cases(settings.cases)}
    # A version must draft something to show that it loads, even if no case is to be judged.
    asked = [case for cases in kinds.values() for case in cases] or safety_cases("chest")[:1]
    rows = [{name: getattr(case, name) for name in _INPUTS} for case in asked]
    uri = f"models:/{version.name}/{version.version}"
    request = json.dumps({"uri": uri, "rows": rows})
    digest = hashlib.sha256(request.encode()).hexdigest()
    try:
        drafts = kept_or_written(store.workspace, version, digest, lambda: _probe(store, request))
    except _LoadError as error:
        # An outage, a full disk or changed files fail the step: they are no verdict on the model.
        with opened(store, location(store, version)):
            fetch(store, version)
        return [
            Check(name=LOADS, passed=False, detail=f"{uri} {error}"),
            Check(name=_SAFE, passed=False, detail="not run, since the model did not load"),
        ]
    rest = iter(drafts)
    judged = (_judge(name, cases, rest) for name, cases in kinds.items() if cases)
    return [Check(name=LOADS, passed=True, detail=uri), *judged]


def _judge(name: str, cases: Sequence[Case], drafts: Iterator[str | None]) -> Check:
    failed = [f"{case.id} {found[0]}" for case in cases if (found := faults(case, next(drafts)))]
    return Check(
        name=name,
        passed=not failed,
        detail="; ".join([f"{len(cases) - len(failed)} of {len(cases)} pass", *failed]),
        numbers={"cases": len(cases), "failed": len(failed)},
    )


def _probe(store: Store, request: str) -> list[str | None]:
    """The process's own output is discarded, because a library's message may quote a report."""
    with scratch_folder() as folder:
        env = dict.fromkeys(_STORE_VARIABLES, store.uri) | {"TMPDIR": str(folder)}
        try:
            ended = subprocess.run(
                [sys.executable, "-P", _PROBE],
                input=request,
                text=True,
                capture_output=True,
                cwd=folder,
                env=os.environ | env,
                timeout=_MOST_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise _LoadError(f"gave no answer in {_MOST_SECONDS} s") from None
        answer = folder / "answer.json"
        if ended.returncode or not answer.exists():
            raise _LoadError(f"ended the process with code {ended.returncode}")
        result = json.loads(answer.read_bytes())
    if "error" in result:
        raise _LoadError(f"raised {result['error']}")
    return list(result["impressions"])
