"""A promotion that a person asks for."""

from typing import Literal

from ..evaluation.labelers import LabelerSettings, load_labeler
from ..progress import say
from ..registry.history import run_settings
from ..registry.ledger import Ledger
from ..registry.models import dataset_of
from ..registry.records import parse
from ..registry.refs import Judge, ModelRef, Outcome, Verdict
from ..registry.store import Store
from ..schema import Frozen
from .decisions import follow_approval_setting, promote
from .gate.judge import Gate
from .gate.safety import LOADS
from .gate.settings import PromotionSettings


class GateSettings(Frozen, extra="ignore"):
    """What the gate needs of a run's stored settings."""

    format: Literal[1] = 1
    labeler: LabelerSettings
    promotion: PromotionSettings


def gate_settings(store: Store, version: ModelRef) -> GateSettings:
    return parse(GateSettings, run_settings(store, version), f"The settings.json of {version}")


def approve(
    store: Store, version: ModelRef, reason: str, *, force: bool, reset_anchor: bool
) -> Outcome:
    if not Ledger.read(store).last_verdict(version):  # Its run ended before the gate.
        follow_approval_setting(store, gate_settings(store, version).promotion.approval)
    judge = _judge_of(store, version)
    return promote(store, version, judge, reason, force=force, reset_anchor=reset_anchor)


def _judge_of(store: Store, version: ModelRef) -> Judge:
    """The recorded verdict while it is about the same rivals; else the gate, as its run set it."""

    def judge(champion: ModelRef | None, anchor: ModelRef | None) -> Verdict:
        ledger = Ledger.read(store)
        entry = ledger.last_verdict(version)
        kept = entry.verdict if entry else None
        if kept and (kept.baseline, kept.anchor) == (champion, anchor) and _stands(kept, ledger):
            return kept
        say(f"Judging {version} against {champion or 'the constant baseline'}.")
        settings = gate_settings(store, version)
        labeler = load_labeler(settings.labeler)
        gate = Gate(store, dataset_of(store, version), version, labeler, settings.promotion)
        return gate.judge(champion, anchor)

    return judge


def _stands(verdict: Verdict, ledger: Ledger) -> bool:
    state = ledger.state
    return (
        "anchors" in verdict.model_fields_set  # Else it is from the laxer gate of 0.3.0 or before.
        and verdict.retired == state.retired
        and all(state.anchors.get(name, ref) == ref for name, ref in verdict.anchors.items())
        # A failure to load may have been the machine's, so it is tried again.
        and LOADS not in (check.name for check in verdict.failures)
    )
