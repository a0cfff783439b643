"""Decides whether a part may go on from the champion's, so that a week pays for its own reports."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...data.dataset import Split
from ...registry.ledger import Ledger
from ...registry.models import ancestors, champion, is_freed, must_retrain, part_facts, record_of
from ...registry.records import Origin
from ...registry.refs import ModelRef
from ...registry.store import Store
from ...training.settings.warm_start import WarmStartSettings
from ..preview import PENDING
from ..run import StepKey
from .sampling import content_key, reports_in

CHAIN_FACT = "warm_starts"
_MOST_CHANGED = 0.5  # Of the reports. Past it a warm start saves little, and the old ones mislead.


@dataclass(frozen=True)
class Afresh:
    cause: str


@dataclass(frozen=True, repr=False)
class WarmStart:
    parent: ModelRef
    chain: int  # Warm starts since the last training from scratch, this one included.
    learned: frozenset[int]
    new_reports: int  # With none, the parent is kept as it is.


def choose_start(
    store: Store,
    name: str,
    recipe: StepKey,
    settings: WarmStartSettings,
    *,
    upstream: ModelRef | None,
    train: Sequence[Split],
    test: Sequence[Split],
) -> WarmStart | Afresh:
    """`recipe` is the step's key without its reports. Afresh, it would start from `upstream`."""
    if not settings.enabled:
        return Afresh("warm_start.enabled is false")
    parent = champion(store, name)
    if parent is None:
        return Afresh("there is no champion to start from")
    if is_freed(store, parent):
        return Afresh("`radsum gc` freed the champion's weights")
    record = record_of(store, parent)
    if change := _recipe_change(record.origin, recipe):
        return Afresh(change)
    if upstream and not _descends(store, parent, upstream):
        return Afresh(f"{upstream.name}, which it starts from, is new")
    if must_retrain(store, parent):
        return Afresh("the champion learned from a patient or report since excluded")
    chain = _chain(store, parent) + 1
    if list(record.trained_on) == list(train):
        return WarmStart(parent, chain, frozenset(), 0)
    if cause := _setback(Ledger.read(store)):
        return Afresh(cause)
    if chain > settings.most_in_a_row:
        return Afresh(f"warm_start.most_in_a_row is {settings.most_in_a_row}")

    workspace = store.workspace
    reports = {(content_key(each), each.id) for each in reports_in(workspace, record.trained_on)}
    tested = reports_in(workspace, [split for split in test if split not in train])
    if any((content_key(each), each.id) in reports for each in tested):
        return Afresh("the champion learned from what are now test reports")
    learned = frozenset(key for key, _ in reports)
    today = [content_key(each) for each in reports_in(workspace, train)]
    new, gone = sum(key not in learned for key in today), len(learned.difference(today))
    if new + gone > _MOST_CHANGED * len(today):
        return Afresh(f"{new:,} of {len(today):,} reports are new, and {gone:,} are gone")
    return WarmStart(parent, chain, learned, new)


def recorded_start(store: Store, part: ModelRef) -> WarmStart | None:
    """The choice that was made for a registered part, if it was a warm start."""
    if not (chain := _chain(store, part)):
        return None
    record = record_of(store, part)
    (parent,) = record.parents
    earlier = record_of(store, parent).trained_on
    learned = frozenset(map(content_key, reports_in(store.workspace, earlier)))
    today = map(content_key, reports_in(store.workspace, record.trained_on))
    return WarmStart(parent, chain, learned, sum(key not in learned for key in today))


def _recipe_change(earlier: Origin, recipe: StepKey) -> str:
    changed = [
        *(key for key, value in recipe.json_settings.items() if earlier.settings.get(key) != value),
        *(key for key, value in recipe.inputs.items() if earlier.inputs.get(key) != value),
    ]
    if earlier.code != recipe.code:
        return "radsum's training code has changed"
    return f"its recipe has changed ({', '.join(changed)})" if changed else ""


def _descends(store: Store, parent: ModelRef, upstream: ModelRef) -> bool:
    """An upstream part that was warm-started itself is still the same model, grown."""
    if upstream.digest == PENDING:
        return False
    return _chain(store, upstream) > 0 or upstream in ancestors(store, parent)


def _chain(store: Store, part: ModelRef) -> int:
    return int(part_facts(store, part).get(CHAIN_FACT, 0))


def _setback(ledger: Ledger) -> str:
    """A warm start may be what went wrong, and trying it again would only repeat it."""
    causes = {"rejected": "the last candidate was rejected", "rollback": "there was a rollback"}
    for entry in reversed(ledger.entries):
        if entry.action == "promoted":
            break
        if entry.action in causes:
            return causes[entry.action]
    return ""
