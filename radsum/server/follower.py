"""Keeps the champion and the challenger loaded, as their aliases move."""

import threading
from collections.abc import Callable

from ..data.sample.reports import sample_reports
from ..drafting import Model
from ..failure import safe_error
from ..progress import say
from ..registry.models import aliases
from ..registry.refs import CHALLENGER, CHAMPION, ModelRef
from ..registry.store import Store


class Follower:
    """A version is verified and warmed before it is swapped in. Until then the old one serves."""

    def __init__(self, store: Store, on_failure: Callable[[], None]) -> None:
        self.models: dict[str, Model] = {}  # By alias. Replaced whole, so a reader needs no lock.
        self._store, self._on_failure = store, on_failure
        self._loaded: dict[ModelRef, Model] = {}
        self._problems: set[str] = set()

    def follow(self, seconds: float, stop: threading.Event) -> None:
        self.refresh()
        if CHAMPION not in self.models:
            say("There is no champion to serve yet; waiting for one.")
        while not stop.wait(seconds):
            self.refresh()

    def refresh(self) -> None:
        problems = set()
        for alias in (CHAMPION, CHALLENGER):
            try:
                self._refresh(alias)
            except Exception as error:
                self._on_failure()
                problems.add(f"Can't follow the {alias}, so nothing changes: {safe_error(error)}")
        for problem in sorted(problems - self._problems):
            say(problem)
        self._problems = problems

    def _refresh(self, alias: str) -> None:
        refs = aliases(self._store)
        ref = refs.get(alias)
        if ref is None or (alias != CHAMPION and ref == refs.get(CHAMPION)):
            if alias != CHAMPION:
                self._swap({name: kept for name, kept in self.models.items() if name != alias})
            return
        if ref not in self._loaded:
            self._loaded[ref] = _warmed(Model.fetch(self._store, ref))
        if self.models.get(alias) is not self._loaded[ref]:
            self._swap(self.models | {alias: self._loaded[ref]})
            say(f"The {alias} is version {ref.version}.")

    def _swap(self, models: dict[str, Model]) -> None:
        self.models = models
        self._loaded = {ref: kept for ref, kept in self._loaded.items() if kept in models.values()}


def _warmed(model: Model) -> Model:
    """A bundle loads each part at first use, so every part is made to run once."""
    reports = sample_reports("narrative", 1)
    for source in (None, *model.bundle.sources):
        model.bundle.trace(reports, source)
    return model
