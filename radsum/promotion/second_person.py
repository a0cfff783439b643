"""The rule that whoever started a version's run can't also make it champion.

The rule is part of the ledger's state, so no run's settings can end it.
"""

from ..errors import RadsumError
from ..registry.actor import Actor
from ..registry.ledger import Decision, Ledger, current_actor
from ..registry.lineage.standing import is_automatic
from ..registry.models import record_of
from ..registry.refs import ModelRef
from ..registry.store import Store

_CHANGES = ("require approver", "ask to lift", "lift")
_PROOF = "On a tracking server they sign in as themselves; otherwise they use a login of their own."


def check_approver(store: Store, ledger: Ledger, version: ModelRef) -> None:
    """Refuses the person who is asking, if the rule is on and the version is theirs."""
    if not ledger.state.second_person:
        return
    if starter := _starter_like(store, ledger, version, current_actor(store)):
        raise RadsumError(
            f"{version} needs a second person's approval. Its run was started by "
            f"{starter.described}, and the store can't tell you apart from them. Ask someone else "
            f"to run this command. {_PROOF} --force does not override this."
        )


def was_approved(store: Store, ledger: Ledger, version: ModelRef) -> bool:
    """Whether someone other than its starters has ever made it champion."""
    return any(
        not is_automatic(entry) and not _starter_like(store, ledger, version, entry)
        for entry in ledger.entries
        if entry.model == version and entry.action in ("promoted", "rollback")
    )


def requiring(ledger: Ledger, reason: str) -> Decision | None:
    """The entry that starts the rule, or that cancels a request to lift it."""
    if _last_change(ledger) == "require approver":
        return None
    state = ledger.state.model_copy(update={"second_person": True})
    return Decision(action="require approver", why=reason, state=state)


def lifting(store: Store, ledger: Ledger, reason: str) -> Decision | None:
    """One person asks, and it takes effect when another does."""
    if not ledger.state.second_person:
        return None
    if _last_change(ledger) != "ask to lift":
        return Decision(action="ask to lift", why=reason, state=ledger.state)
    first = next(entry for entry in reversed(ledger.entries) if entry.action == "ask to lift")
    if current_actor(store).may_be(first):
        raise RadsumError(
            f"{first.described} has asked to lift the rule, and the store can't tell you apart "
            f"from them. Ask someone else to run this command. {_PROOF}"
        )
    state = ledger.state.model_copy(update={"second_person": False})
    return Decision(action="lift", why=reason, state=state)


def _last_change(ledger: Ledger) -> str:
    return next((e.action for e in reversed(ledger.entries) if e.action in _CHANGES), "")


def _starter_like(store: Store, ledger: Ledger, version: ModelRef, actor: Actor) -> Actor | None:
    """Starters are whoever's run made the version, or put it forward."""
    verdicts = [entry for entry in ledger.entries if entry.verdict and entry.model == version]
    made_by = record_of(store, version).made_by  # Up to 0.3.0, only the first verdict tells.
    starters: list[Actor] = [made_by] if made_by else [*verdicts[:1]]
    starters += [each for each in verdicts if each.action == "challenger" or is_automatic(each)]
    # With no starter on record it may be anyone's, until a run has put it forward.
    return next(filter(actor.may_be, starters), None) if starters else Actor(who="someone unknown")
