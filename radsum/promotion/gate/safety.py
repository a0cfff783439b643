"""Loads a version as a user would, in a fresh process, and judges it on the safety cases."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

from ...registry.artifacts import opened, scratch_folder
from ...registry.models import fetch, location
from ...registry.refs import Check, ModelRef
from ...registry.store import Store
from .cases import faults, safety_cases
from .data import kept_or_written

LOADS = "loads in a fresh process"
_SAFE = "safety cases"
_MOST_SECONDS = 1800
_STORE_VARIABLES = ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI")
_PROBE = Path(__file__).with_name("probe.py")


class _LoadError(Exception):
    """Its message is safe to record."""


def safety_checks(store: Store, version: ModelRef) -> list[Check]:
    cases = safety_cases()
    rows = [
        {name: getattr(case.report, name) for name in ("id", "findings", "background")}
        for case in cases
    ]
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
    failed = [
        f"{case.id} {found[0]}"
        for case, draft in zip(cases, drafts, strict=True)
        if (found := faults(case, draft))
    ]
    return [
        Check(name=LOADS, passed=True, detail=uri),
        Check(
            name=_SAFE,
            passed=not failed,
            detail="; ".join([f"{len(cases) - len(failed)} of {len(cases)} pass", *failed]),
            numbers={"cases": len(cases), "failed": len(failed)},
        ),
    ]


def _probe(store: Store, request: str) -> list[str]:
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
