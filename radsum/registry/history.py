"""The registry at a glance: each version with its aliases, scores and standing."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ..evaluation.report.page import render_page
from ..evaluation.results import Evaluation
from ..evaluation.summary import EvaluationSummary
from ..schema import Frozen
from ..storage.digests import json_digest
from ..storage.workspace import MissingError
from .artifacts import read_bytes, write_text
from .ledger import Action, Ledger
from .lineage.standing import Standing, standings
from .models import (
    EVALUATION_TAG,
    FREED_TAG,
    RETRAIN_TAG,
    mlflow_aliases,
    record_of,
    ref_of,
    versions,
)
from .records import parse
from .refs import CHALLENGER, CHAMPION, ENSEMBLE, ModelRef
from .store import Store
from .tracking.run import PARENT_TAG, REUSED_TAG

if TYPE_CHECKING:
    from mlflow.entities import Run
    from mlflow.entities.model_registry import ModelVersion

REPORT_FILE = "evaluation.html"
_VERSION_TAG = "radsum.version"


class Version(Frozen):
    name: str
    version: int
    digest: str
    aliases: list[str]
    created: datetime
    scores: dict[str, float]  # As served, on the test reports of its own run.
    signatures: dict[str, str]  # How they were computed.
    test_set: str | None  # Their digest: only scores on the same test set can be compared.
    test_reports: int | None
    decision: Action | None
    reason: str
    standing: Standing | None  # None for a part.
    must_retrain: bool
    freed: bool


def list_versions(store: Store) -> list[Version]:
    """The ensemble's, oldest first."""
    return describe(store, Ledger.read(store), versions(store, ENSEMBLE))


def describe(store: Store, ledger: Ledger, found: Sequence["ModelVersion"]) -> list[Version]:
    aliases = {name: mlflow_aliases(store, name) for name in {each.name for each in found}}
    champions, stands = ledger.state.champions(), standings(ledger.entries)
    verdicts = {entry.model: entry for entry in ledger.entries if entry.verdict}
    for name, named in aliases.items():
        named[CHAMPION] = champions[name].version if name in champions else 0
        if name == ENSEMBLE:
            named[CHALLENGER] = ledger.state.challenger.version if ledger.state.challenger else 0

    def row(version: "ModelVersion") -> Version:
        ref, summary = ref_of(version), evaluation_of(version)
        entry = verdicts.get(ref)
        return Version(
            **dict(ref),
            aliases=sorted(a for a, number in aliases[ref.name].items() if number == ref.version),
            created=datetime.fromtimestamp(version.creation_timestamp / 1000, UTC),
            scores=summary.scores["served"] if summary else {},
            signatures=summary.signatures if summary else {},
            test_set=_test_set(store, ref) if summary else None,
            test_reports=summary.reports if summary else None,
            decision=entry.action if entry else None,
            reason=entry.why if entry else "",
            standing=stands.get(ref, Standing()) if ref.name == ENSEMBLE else None,
            must_retrain=RETRAIN_TAG in version.tags,
            freed=FREED_TAG in version.tags,
        )

    return list(map(row, found))


def _test_set(store: Store, ref: ModelRef) -> str | None:
    try:
        return json_digest(sorted(split.digest for split in record_of(store, ref).tested_on))
    except MissingError:  # The list must still show a version whose files are lost.
        return None


def evaluation_of(version: "ModelVersion") -> EvaluationSummary | None:
    text = version.tags.get(EVALUATION_TAG)
    what = f"The evaluation of version {version.version}"
    return parse(EvaluationSummary, text.encode(), what) if text else None


def evaluation_page(store: Store, ref: ModelRef, links: Mapping[str, str] | None = None) -> bytes:
    """A version's latest evaluation."""
    return _evaluation_page(store, _latest_step(store, "evaluate", ref), ref, links).encode()


def name_evaluation(store: Store, ref: ModelRef) -> None:
    """The `evaluate` run drew its page before the candidate had a version, so draw it again."""
    with suppress(MissingError):
        run = _latest_step(store, "evaluate", ref)
        if _VERSION_TAG not in run.data.tags:
            write_text(store, run.info.artifact_uri, REPORT_FILE, _evaluation_page(store, run, ref))
            store.client.set_tag(run.info.run_id, _VERSION_TAG, str(ref.version))


def _evaluation_page(
    store: Store, run: "Run", ref: ModelRef, links: Mapping[str, str] | None = None
) -> str:
    stored = read_bytes(store, run.info.artifact_uri, "evaluation.json")
    evaluation = parse(Evaluation, stored, f"The evaluation of version {ref.version}").upgraded()
    return render_page(evaluation, f"Evaluation of version {ref.version}", links)


def run_settings(store: Store, ref: ModelRef) -> bytes:
    """The JSON settings of the latest run that put this version forward."""
    parent = store.client.get_run(_latest_step(store, "register", ref).data.tags[PARENT_TAG])
    return read_bytes(store, parent.info.artifact_uri, "settings.json")


def _latest_step(store: Store, name: str, ref: ModelRef) -> "Run":
    query = (
        f"attributes.run_name = '{name}' AND attributes.status = 'FINISHED' "
        f"AND params.`input.candidate` = '{ref.digest}'"
    )
    for run in store.client.search_runs([store.experiment_id], query):
        if REUSED_TAG not in run.data.tags:
            return run
    raise MissingError(f"MLflow has no finished {name} run for {ref}.")
