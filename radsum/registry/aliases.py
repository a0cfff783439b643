"""MLflow's aliases, which follow the ledger."""

from dataclasses import dataclass

from .ledger import HEAD_TAG, Ledger
from .models import mlflow_aliases
from .refs import CHALLENGER, CHAMPION, ENSEMBLE
from .store import ConflictError, Store

_MOST_CONFLICTS = 10


@dataclass(frozen=True)
class Stray:
    """An alias that is not where the ledger puts it."""

    name: str
    alias: str
    found: int | None
    wanted: int | None

    def __str__(self) -> str:
        found, wanted = (f"version {n}" if n else "nothing" for n in (self.found, self.wanted))
        return f"{self.name}@{self.alias} points to {found}, but the ledger says {wanted}."


def strays(store: Store, ledger: Ledger, names: set[str] | None = None) -> list[Stray]:
    """Over every name that was ever champion, and any `names` besides. The ensemble is last."""
    known = {name for entry in ledger.entries for name in entry.state.champions()}
    champions = ledger.state.champions()
    parts = sorted((known | (names or set())) - {ENSEMBLE})
    wanted = [
        *((name, CHAMPION, champions.get(name)) for name in parts),
        (ENSEMBLE, CHALLENGER, ledger.state.challenger),
        (ENSEMBLE, CHAMPION, ledger.state.champion),
    ]
    actual = {name: mlflow_aliases(store, name) for name in (*parts, ENSEMBLE)}
    compared = (
        Stray(name, alias, actual[name].get(alias), ref.version if ref else None)
        for name, alias, ref in wanted
    )
    return [each for each in compared if each.found != each.wanted]


def realign(store: Store, names: set[str] | None = None) -> list[Stray]:
    """Make MLflow agree with the ledger, and tell what had to move.

    Aliases have no compare-and-set, so a slow writer may undo a newer entry's. Hence every writer
    reads the ledger again after writing, and the last to write leaves the newest state.
    """
    moved: list[Stray] = []
    conflicts = 0
    while True:
        ledger = Ledger.read(store)
        found = strays(store, ledger, names)
        if not found and ledger.applied == ledger.length:
            return moved
        try:
            _write(store, found, ledger.head)
            moved += found
        except ConflictError:
            if (conflicts := conflicts + 1) == _MOST_CONFLICTS:
                raise


def _write(store: Store, found: list[Stray], head: str) -> None:
    for stray in found:
        if stray.wanted:
            store.client.set_registered_model_alias(stray.name, stray.alias, str(stray.wanted))
        else:
            store.client.delete_registered_model_alias(stray.name, stray.alias)
    store.ensure_model(ENSEMBLE)
    store.client.set_registered_model_tag(ENSEMBLE, HEAD_TAG, head)
