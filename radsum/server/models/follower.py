"""Keeps the champion and the challenger loaded, as their aliases move."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from ...failure import safe_error
from ...progress import say
from ...registry.models import aliases
from ...registry.refs import CHALLENGER, CHAMPION
from ...registry.store import Store
from .loading import LoadedModel, Loader


class Follower:
    """A version is verified and warmed before it is swapped in. Until then the old one serves."""

    def __init__(self, store: Store, scratch: Path, on_failure: Callable[[], None]) -> None:
        # Keyed by alias. The dict is replaced and never mutated, so readers need no lock.
        self.models: dict[str, LoadedModel] = {}
        self._store, self._on_failure = store, on_failure
        self._loader = Loader(store, scratch)
        self._problems: set[str] = set()

    def follow(self, seconds: float) -> NoReturn:
        self.refresh()
        if CHAMPION not in self.models:
            say("There is no champion to serve yet; waiting for one.")
        while True:
            time.sleep(seconds)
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
        self._loader.unload_all_but(self.models.values())

    def _refresh(self, alias: str) -> None:
        refs = aliases(self._store)
        ref = refs.get(alias)
        if ref is None or (alias != CHAMPION and ref == refs.get(CHAMPION)):
            if alias != CHAMPION:
                self.models = {name: kept for name, kept in self.models.items() if name != alias}
            return
        loaded = {model.ref: model for model in self.models.values()}
        model = loaded.get(ref) or self._loader.load(ref)
        if self.models.get(alias) is model:
            return
        # A promoted challenger loses that alias. A champion stays until its successor has loaded.
        others = {n: m for n, m in self.models.items() if m is not model or n == CHAMPION}
        self.models = others | {alias: model}
        say(f"The {alias} is version {ref.version}.")
        if alias == CHAMPION and model.warning:
            say(model.warning)
