"""Ends a source's service, so that candidates no longer answer for it."""

from ..errors import InputError
from ..registry.ledger import Decision, Ledger
from ..registry.store import Store
from .decisions import commit, required_reason
from .gate.sources import served_names


def retire(store: Store, source: str, reason: str) -> None:
    """It lasts until a version that trains on the source is promoted."""
    reason = required_reason(reason)

    def choose(ledger: Ledger) -> Decision | None:
        state, served = ledger.state, served_names(store, ledger.state)
        if source in state.retired:
            return None
        if source not in served:
            raise InputError(
                f"No source is served under that name. Served: {', '.join(served) or 'none'}."
            )
        after = state.model_copy(update={"retired": (*state.retired, source)})
        return Decision(action="retire", why=reason, source=source, state=after)

    commit(store, choose)
