"""The sources that champions have served, and the best champion so far on each."""

from collections.abc import Iterable
from typing import NamedTuple

from ...data.dataset import Dataset, SourceSplits, load_split
from ...data.readers import read_reports
from ...data.sample.reports import sample_sources
from ...registry.ledger import Ledger, State
from ...registry.models import dataset_of
from ...registry.refs import ModelRef
from ...registry.store import Store


class Served(NamedTuple):
    splits: SourceSplits  # As the latest champion that trained on the source had them.
    anchor: ModelRef


def served_sources(store: Store, ledger: Ledger, wanted: Iterable[str]) -> dict[str, Served]:
    """What a candidate that trains on the `wanted` sources answers for, besides new ones.

    A source stays served until it is retired, even if a champion passed without training on it.
    """
    state = ledger.state
    if not state.champion:
        return {}
    dataset = dataset_of(store, state.champion)
    if dataset.sources.keys().isdisjoint(wanted) and _is_the_sample(store, dataset):
        return {}
    champions = [state.champion, *(e.state.champion for e in reversed(ledger.entries))]
    served = {}
    for name in served_names(store, state):
        datasets = (dataset_of(store, each).sources for each in champions if each)
        splits = next(each[name] for each in datasets if name in each)
        served[name] = Served(splits, state.anchors.get(name) or _first_anchor(store, ledger, name))
    return served


def served_names(store: Store, state: State) -> list[str]:
    trained = dataset_of(store, state.champion).sources if state.champion else {}
    return sorted({*trained, *state.anchors} - set(state.retired))


def left_out_advice(source: str) -> str:
    return f"Put it back in data.sources, or end its service: radsum retire {source} --reason TEXT"


def _first_anchor(store: Store, ledger: Ledger, source: str) -> ModelRef:
    """Releases up to 0.3.0 kept one anchor, which may be from before the source joined."""
    anchor, champion = ledger.state.anchor, ledger.state.champion
    assert champion
    return anchor if anchor and source in dataset_of(store, anchor).sources else champion


def _is_the_sample(store: Store, dataset: Dataset) -> bool:
    """A champion of the bundled sample was a trial, and has served nobody."""
    sample = {report for path in sample_sources().values() for report in read_reports(path)}
    tests = (splits.test for splits in dataset.sources.values())
    return all(report in sample for test in tests for report in load_split(store.workspace, test))
