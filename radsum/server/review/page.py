"""Gathers what the registry knows of a version. The page holds no patient text."""

from collections.abc import Mapping

from ...evaluation.report.templates import templates_beside
from ...evaluation.report.terms import SCORES
from ...evaluation.results import LABELS
from ...monitoring.feedback.page import MEASURES
from ...registry.history import describe
from ...registry.ledger import Ledger
from ...registry.lineage.checks import POOLED_F1
from ...registry.lineage.graph import decisions_on
from ...registry.lineage.standing import is_automatic, standings
from ...registry.models import RETRAIN_TAG, dataset_of, old_check_warning, version_of
from ...registry.refs import ModelRef
from ...registry.store import Store
from .changes import changes_between
from .feedback import latest_feedback
from .tables import check_tables

_MEANINGS = {LABELS[name]: meaning for name, meaning in SCORES.items()} | {
    "Length": "The drafts' words over the radiologists'. Anything shorter than theirs counts as 1.",
    POOLED_F1: "Agreement with the radiologist on six chest conditions and No Finding. The gate "
    "counts the rare ones as one class, so this is not the evaluation report's Factual F1.",
}


def rival_of(ledger: Ledger, ref: ModelRef) -> ModelRef | None:
    """The champion that a version was last judged against, or else the current one."""
    entry = ledger.last_verdict(ref)
    return entry.verdict.baseline if entry and entry.verdict else ledger.state.champion


def _predecessor(store: Store, ledger: Ledger) -> ModelRef | None:
    """The most recent former champion that is safe to roll back to."""
    standing_of = standings(ledger.entries)
    for ref in dict.fromkeys(entry.state.champion for entry in reversed(ledger.entries)):
        is_replaced = ref and standing_of[ref].status == "replaced"
        if ref and is_replaced and RETRAIN_TAG not in version_of(store, ref).tags:
            return ref
    return None


def review_page(store: Store, ref: ModelRef, links: Mapping[str, str]) -> str:
    ledger = Ledger.read(store)
    (version,) = describe(store, ledger, [version_of(store, ref)])
    entry, rival = ledger.last_verdict(ref), rival_of(ledger, ref)
    verdict = entry.verdict if entry else None
    shown = filter(None, dict.fromkeys((ref, ledger.state.champion)))
    templates = templates_beside(__file__)
    templates.tests["automatic"] = is_automatic
    return templates.get_template("page.html.j2").render(
        version=version,
        links=links,
        state=ledger.state,
        predecessor=_predecessor(store, ledger),
        with_old_check=[each for each in shown if old_check_warning(store, each)],
        verdict=verdict,
        tables=verdict and check_tables(verdict),
        meanings=_MEANINGS,
        rival=rival,
        sources=dataset_of(store, ref).sources,
        changes=rival and changes_between(store, rival, ref),
        logged=latest_feedback(store),
        measures=MEASURES,
        decisions=decisions_on(ledger, ref),
    )
