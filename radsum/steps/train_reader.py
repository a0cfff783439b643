"""Trains the model that says of each sentence whether it is abnormal, and how urgent."""

from collections.abc import Iterator, Sequence
from functools import cache
from math import ceil
from pathlib import Path
from random import Random

from ..data.dataset import Dataset
from ..inference.read import HEADS, Reader
from ..registry.refs import Check, ModelRef
from ..runs.fitting import sample_of
from ..runs.run import Run
from ..runs.train_classifier import train_classifier
from ..storage.digests import json_digest
from ..storage.workspace import open_workspace
from ..training.examples.augment import augmented
from ..training.examples.load import Example, bundled_examples, team_examples
from ..training.examples.targets import Row, example_rows, source_rows
from ..training.settings import ReaderSettings
from ..training.spec import Classify

_MOST_REPORTS = 2000  # From each source.
_UNHINTED = 0.25
_TEAM_REPEATS = 5  # So that a few of a team's examples count among thousands.


def train_reader(run: Run, dataset: Dataset) -> ModelRef:
    settings, seed = run.settings.reader, run.settings.seed
    sources = list(dataset.sources.values()) if settings.sentences_per_source else []
    bundled, held_out = bundled_examples()
    own = team_examples(settings.examples)

    @cache
    def examples() -> list[Example]:
        given = Random(seed).sample(bundled, ceil(len(bundled) * settings.bundled_share))
        given += own * _TEAM_REPEATS
        return [*given, *augmented(given, seed)]

    def complete(trained: Path) -> list[Check]:
        from ..training.ngrams import fit_ngrams

        fit_ngrams(examples(), trained)
        return _checks(settings, held_out, trained)

    def rows() -> Iterator[Row]:
        yield from example_rows(examples(), _UNHINTED)
        for splits in sources:
            reports = sample_of(open_workspace(), [splits.train], _MOST_REPORTS, seed)
            yield from source_rows(reports, settings.sentences_per_source, seed)

    return train_classifier(
        run,
        "reader",
        Classify(settings=settings, classes=len(HEADS), positive_weights=(1,) * len(HEADS)),
        sources,
        module=__name__,
        train=rows(),
        validation=example_rows(held_out),
        labelling={"examples": json_digest([(each.sentence, each.label) for each in own])},
        complete=complete,
    )


def _checks(settings: ReaderSettings, held_out: Sequence[Example], trained: Path) -> list[Check]:
    """Judges the reader as it is served, on sentences that it never trained on."""
    from ..training.export.models import export_classifier

    folder = trained.with_name("export")
    export_classifier(trained, folder, settings.input_tokens)
    readings = Reader(folder).read(each.sentence for each in held_out)
    checks = []
    for label, abnormal in (("urgent", True), ("normal", False)):
        found = [readings[each.sentence] for each in held_out if each.label == label]
        recall = sum((each.abnormal >= 0.5) == abnormal for each in found) / len(found)
        passed = recall >= settings.least_recall
        checks.append(
            Check(
                name=f"reads {label} sentences",
                passed=passed,
                detail=f"{recall:.1%} of {len(found)} held-out {label} sentences are read as "
                f"{'abnormal' if abnormal else 'not abnormal'}, and reader.least_recall is "
                f"{settings.least_recall:g}.{'' if passed else ' Train it for more epochs.'}",
                numbers={"recall": recall, "least": settings.least_recall},
            )
        )
    return checks
