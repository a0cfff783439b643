"""Keeps what `prepare` made of a set of files, so that unchanged files are not read again."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ..data.dataset import SourceSplits, Split
from ..data.settings import DataSettings
from ..data.validation.quality import Quality
from ..data.validation.settings import DataChecks
from ..monitoring.drift import Drift
from ..monitoring.feedback.join import DraftIndex
from ..monitoring.feedback.summary import Feedback
from ..registry.ledger import Ledger
from ..registry.patients.exclusions import excluded
from ..registry.records import library_versions
from ..registry.tracking.reuse import OUTPUTS, mark_used
from ..schema import Frozen
from ..storage.digests import file_digest, json_digest, stream_digest
from ..storage.workspace import MissingError
from .run import Step


class Prepared(Frozen):
    """It holds no patient text."""

    format: Literal[1] = 1
    sources: dict[str, SourceSplits]
    corpus: tuple[Split, ...]
    quality: Quality
    counts: dict[str, int]
    feedback: Feedback | None
    # What came of the comparison with the champion's data, and a digest of that data.
    drift: Drift | None
    warnings: tuple[str, ...]
    compared_with: str

    def splits(self) -> Iterable[Split]:
        yield from self.corpus
        for each in self.sources.values():
            yield from filter(None, (each.train, each.validation, each.test, each.recent))

    def has_the_reports_of(self, sources: Mapping[str, SourceSplits]) -> bool:
        return all(sources.get(name) == splits for name, splits in self.sources.items())


class SnapshotCache:
    """The step's identity covers the files, settings and code. The key adds the rest."""

    def __init__(
        self, step: Step, settings: DataSettings, checks: DataChecks, record: DraftIndex
    ) -> None:
        suite = Path(settings.expectations).expanduser() if settings.expectations else None
        drafts = (each for drafts in record.by_id.values() for each in drafts)
        key = [
            step.identity,
            checks.model_dump(),
            file_digest(suite) if suite and suite.is_file() else None,
            library_versions(("great_expectations",)),
            sorted(excluded(step.store, Ledger.read(step.store))),
            sorted({(each.report, each.at, each.role, bool(each.text)) for each in drafts}),
        ]
        self._workspace = step.workspace
        self._key = f"{OUTPUTS}{json_digest(key)}/prepared.json"

    def find(self) -> Prepared | None:
        with suppress(MissingError, ValidationError):
            found = Prepared.model_validate_json(self._workspace.read(self._key))
            for split in found.splits():
                mark_used(self._workspace, split.digest)
                if not self._is_intact(split):
                    return None
            return found
        return None

    def save(self, prepared: Prepared) -> None:
        self._workspace.write(self._key, prepared.model_dump_json().encode())

    def _is_intact(self, split: Split) -> bool:
        with self._workspace.open_blob(split.digest) as blob:
            return stream_digest(blob) == split.digest
