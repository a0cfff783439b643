"""Decides who is champion. Each decision is claimed in the ledger, and the aliases follow."""

from collections.abc import Callable
from functools import cache

from ..errors import InputError, RadsumError
from ..progress import say
from ..registry.aliases import realign
from ..registry.ledger import Action, Decision, Ledger, State, one_line
from ..registry.lineage.standing import A_RUNS_REASON
from ..registry.models import ancestors, components, fetch, must_retrain, record_digest
from ..registry.patients.exclusions import carry_over
from ..registry.refs import Approval, Check, Judge, ModelRef, Outcome, Verdict
from ..registry.store import Store
from ..registry.tracking.reuse import mark_used
from .second_person import check_approver, lifting, requiring, was_approved

_EXCLUDED = "it learned from a patient or report that is now excluded"
_ASKED_FOR = "A run set promotion.approval=second_person."


def decide(store: Store, candidate: ModelRef, judge: Judge, approval: Approval) -> Outcome:
    """A run's verdict on its candidate. Repeating it adds nothing to the ledger."""
    follow_approval_setting(store, approval)
    verdict_against = _judging(store, candidate, judge)

    def choose(ledger: Ledger) -> Decision | None:
        if ledger.state.champion == candidate:
            return None
        verdict = verdict_against(ledger.state)
        action: Action = "challenger"
        if not verdict.passed:
            action, why = "rejected", _failed(verdict)
        elif candidate in _rolled_back(ledger):
            why = "It passed the gate, but was rolled back before, so a person must promote it."
        elif ledger.state.held:
            why = "It passed the gate, but promotion is on hold until `radsum release`."
        elif verdict.stale:
            why = f"It passed the gate, but stops at challenger: {verdict.stale}"
        elif ledger.state.second_person:
            why = "It passed the gate, and awaits approval by someone who did not start its run."
        elif approval == "manual":
            why = "It passed the gate, and awaits approval."
        else:
            action, why = "promoted", A_RUNS_REASON
        return _judged(store, ledger, action, why, verdict)

    return _outcome(commit(store, choose), candidate)


def promote(
    store: Store,
    candidate: ModelRef,
    judge: Judge,
    reason: str,
    *,
    force: bool = False,
    reset_anchor: bool = False,
) -> Outcome:
    """A person's promotion. It is judged like any other, but no hold stops it."""
    reason = required_reason(reason)
    verdict_against = _judging(store, candidate, judge)

    def choose(ledger: Ledger) -> Decision | None:
        if ledger.state.champion == candidate:
            after = _anchored(ledger.state, candidate)
            if not reset_anchor or after == ledger.state:
                return None
            return Decision(action="anchor", why=reason, model=candidate, state=after)
        check_approver(store, ledger, candidate)
        verdict = verdict_against(ledger.state)
        if not verdict.passed and not force:
            return _judged(
                store, ledger, "rejected", f"{_failed(verdict)} Asked: {reason}", verdict
            )
        return _judged(store, ledger, "promoted", reason, verdict, reset_anchor=reset_anchor)

    return _outcome(commit(store, choose), candidate)


def rollback(
    store: Store, reason: str, to: ModelRef | None = None, *, force: bool = False
) -> State:
    """Restore an earlier champion with its parts and anchor, and hold automatic promotion.

    Without `to` it goes back one champion, once: repeating the command can't go further unasked.
    """
    reason = required_reason(reason)

    def choose(ledger: Ledger) -> Decision | None:
        state = ledger.state
        moves = [entry for entry in ledger.entries if entry.action in ("promoted", "rollback")]
        if to is None and state.held and moves and moves[-1].action == "rollback":
            say("Already rolled back. To go further, name the version with --to.")
            return None
        target = to or _predecessor(ledger)
        if target == state.champion:
            return None
        earlier = [entry.state for entry in ledger.entries if entry.state.champion == target]
        if not earlier:
            raise InputError(f"{target} was never champion. `radsum promote` can judge it.")
        if state.second_person and not was_approved(store, ledger, target):
            check_approver(store, ledger, target)
        fetch(store, target)
        if not force and must_retrain(store, target):
            raise RadsumError(f"{target} was not restored: {_EXCLUDED}. --force overrides this.")
        challenger = None if state.challenger == state.champion else state.challenger
        kept = {"retired": state.retired, "second_person": state.second_person}
        after = earlier[-1].model_copy(update={"held": True, "challenger": challenger, **kept})
        return Decision(action="rollback", why=reason, model=target, forced=force, state=after)

    return commit(store, choose).state


def set_hold(store: Store, held: bool, reason: str) -> State:
    reason = required_reason(reason)

    def choose(ledger: Ledger) -> Decision | None:
        if ledger.state.held == held:
            return None
        after = ledger.state.model_copy(update={"held": held})
        return Decision(action="hold" if held else "release", why=reason, state=after)

    return commit(store, choose).state


def follow_approval_setting(store: Store, approval: Approval) -> None:
    """A run's setting can start the second-person rule, and can never end it."""
    if approval == "second_person":
        require_second_person(store, _ASKED_FOR)


def require_second_person(store: Store, reason: str) -> None:
    reason = required_reason(reason)
    commit(store, lambda ledger: requiring(ledger, reason))


def lift_second_person(store: Store, reason: str) -> State:
    reason = required_reason(reason)
    return commit(store, lambda ledger: lifting(store, ledger, reason)).state


def commit(store: Store, choose: Callable[[Ledger], Decision | None]) -> Ledger:
    """Choose again until the choice is claimed on the state that it was made on."""
    after = None
    while after is None:
        before = Ledger.read(store)
        decision = choose(before)  # First: a refusal must leave the ledger as it was.
        if earlier := carry_over(store, before):
            before.append(store, earlier)
            continue
        after = before.append(store, decision) if decision else before
    realign(store)
    return after


def _judging(store: Store, candidate: ModelRef, judge: Judge) -> Callable[[State], Verdict]:
    """Judges once for each champion and anchor, since judging takes minutes."""
    mark_used(store.workspace, candidate.digest)
    judged = cache(judge)

    def verdict_against(state: State) -> Verdict:
        verdict = judged(state.champion, state.anchor)
        check = Check(name="exclusions", passed=False, detail=_EXCLUDED)
        if check in verdict.checks or not must_retrain(store, candidate):
            return verdict
        return verdict.model_copy(update={"checks": (*verdict.checks, check), "passed": False})

    return verdict_against


def _judged(
    store: Store,
    ledger: Ledger,
    action: Action,
    why: str,
    verdict: Verdict,
    *,
    reset_anchor: bool = False,
) -> Decision | None:
    """The entry for a verdict, or None if the ledger says the same of this candidate already."""
    candidate, state = verdict.candidate, ledger.state
    if action == "promoted":
        fetch(store, candidate)
        won = [name for name in verdict.best_on if verdict.passed or name not in verdict.anchors]
        state = state.model_copy(
            update={
                "champion": candidate,
                "parts": tuple(components(store, candidate)),
                "anchors": verdict.anchors | dict.fromkeys(won, candidate),
                "retired": tuple(name for name in state.retired if name not in won),
            }
        )
        if reset_anchor or state.anchor is None or (verdict.best and verdict.passed):
            state = _anchored(state, candidate)
    if action != "rejected":
        state = state.model_copy(update={"challenger": candidate})
    elif state.challenger == candidate:
        state = state.model_copy(update={"challenger": None})
    last = ledger.last_verdict(candidate)
    if last and (last.action, last.why, last.verdict, ledger.state) == (
        action,
        why,
        verdict,
        state,
    ):
        return None
    pinned = (candidate, *ancestors(store, candidate))
    return Decision(
        action=action,
        why=why,
        model=candidate,
        verdict=verdict,
        forced=action == "promoted" and not verdict.passed,
        records={str(ref): record_digest(store, ref) for ref in pinned},
        state=state,
    )


def _anchored(state: State, model: ModelRef) -> State:
    return state.model_copy(
        update={"anchor": model, "anchors": dict.fromkeys(state.anchors, model)}
    )


def _outcome(ledger: Ledger, candidate: ModelRef) -> Outcome:
    entry = ledger.last_verdict(candidate)
    assert entry
    assert entry.verdict
    standing = ledger.state.champion == candidate and entry.number <= ledger.applied
    return Outcome.model_validate(
        {
            "decision": "unchanged" if standing else entry.action,
            "reason": "It is the champion already." if standing else entry.why,
            "candidate": candidate,
            "champion": ledger.state.champion,
            "verdict": entry.verdict,
        }
    )


def _rolled_back(ledger: Ledger) -> set[ModelRef]:
    """The champions that a rollback passed over."""
    reigns: list[ModelRef] = []
    undone: set[ModelRef] = set()
    for entry in ledger.entries:
        if entry.model and entry.action == "rollback":
            while reigns and reigns[-1] != entry.model:
                undone.add(reigns.pop())
        if entry.model and entry.action in ("promoted", "rollback"):
            reigns.append(entry.model)
            undone.discard(entry.model)
    return undone


def _predecessor(ledger: Ledger) -> ModelRef:
    """The latest champion before this one that was not itself rolled back."""
    passed_over = {ledger.state.champion, *_rolled_back(ledger)}
    for entry in reversed(ledger.entries):
        if entry.state.champion and entry.state.champion not in passed_over:
            return entry.state.champion
    raise InputError("There is no earlier champion to roll back to.")


def _failed(verdict: Verdict) -> str:
    return f"It failed the gate: {'; '.join(check.name for check in verdict.failures)}."


def required_reason(reason: str) -> str:
    if line := one_line(reason):
        return line
    raise InputError("The ledger needs a reason.")
