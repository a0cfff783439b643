"""Trains the model that says of each sentence whether it is abnormal, and how urgent."""

from collections.abc import Iterator, Sequence
from functools import cache
from math import ceil
from pathlib import Path
from random import Random

from ..data.dataset import Dataset
from ..inference.read import HEADS, Reader
from ..registry.refs import Check, ModelRef
from ..runs.parts.fitting import TrainingData
from ..runs.parts.sampling import Sampler
from ..runs.parts.train import Part, train_part
from ..runs.run import Run
from ..storage.digests import json_digest
from ..training.examples.augment import augmented
from ..training.examples.load import Example, bundled_examples, team_examples
from ..training.examples.targets import Row, example_rows, source_rows
from ..training.settings.parts import ReaderSettings
from ..training.spec import Classify

_MOST_REPORTS = 2000  # From each source.
_UNHINTED = 0.25
_TEAM_REPEATS = 5  # So that a few of a team's examples count among thousands.


def train_reader(run: Run, dataset: Dataset) -> ModelRef:
    settings, seed = run.settings.reader, run.settings.seed
    sources = sorted(dataset.sources) if settings.sentences_per_source else []
    train = [dataset.sources[name].train for name in sources]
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

    def rows(sampler: Sampler) -> Iterator[Row]:
        known = examples()
        if sampler.replayed < 1:
            known = Random(sampler.seed).sample(known, ceil(len(known) * sampler.replayed))
        yield from example_rows(known, _UNHINTED)
        for split in train:
            reports = sampler.reports([split], _MOST_REPORTS)
            yield from source_rows(reports, settings.sentences_per_source, seed)

    objective = Classify(settings=settings, classes=len(HEADS), positive_weights=(1,) * len(HEADS))
    facts = {
        "examples": json_digest([(each.sentence, each.label) for each in own]),
        "sources": ", ".join(sources),
    }
    part = Part(
        "reader",
        __name__,
        settings,
        lambda sampler: TrainingData(objective, rows(sampler), example_rows(held_out)),
        train=train,
        facts=facts,
        complete=complete,
    )
    return train_part(run, part, dataset)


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
