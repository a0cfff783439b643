"""Split, read, select, write and verify, with a reader that is quick to train and deterministic.

The reader is the real linear half, fitted on the bundled examples. The encoder's half needs
minutes, so `python -m benchmarks.safety_cases` tries a champion on the same cases.
"""

import tempfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from radsum.cleaning import clean_text
from radsum.inference.habits import Habits
from radsum.inference.ngrams import WEIGHTS_FILE, buckets
from radsum.inference.passages import read_passages
from radsum.inference.ranking.rank import in_beam_order
from radsum.inference.read import Reading
from radsum.inference.rows import draft_row
from radsum.inference.select import select
from radsum.inference.split import split_findings
from radsum.inference.write import Composer
from radsum.report import Report
from radsum.training.examples.augment import augmented
from radsum.training.examples.load import bundled_examples
from radsum.training.ngrams import fit_ngrams

NO_HABITS = Habits()


@cache
def linear_reader():
    examples, _ = bundled_examples()
    with tempfile.TemporaryDirectory() as folder:
        fit_ngrams([*examples, *augmented(examples, 0)], Path(folder))
        weights = np.load(Path(folder) / WEIGHTS_FILE).astype(np.float32)

    @cache
    def reading(text):
        rows = weights[buckets(text)]
        return Reading.of(rows.sum(axis=0, keepdims=True) / len(rows) ** 0.5 + weights[-1])

    return SimpleNamespace(read=lambda texts: {text: reading(text) for text in texts})


def study(report, habits=NO_HABITS, lines=()):
    """`lines` stand for the writer's, and are offered for every sentence."""
    sentences, reader = split_findings(report.findings, report.addendum), linear_reader()
    readings = reader.read(each.with_heading for each in sentences)
    selection = select(report, read_passages(sentences, readings), habits)
    return selection, Composer(report, selection, reader, dict.fromkeys(selection.chosen, lines))


def draft(findings, candidate="", habits=NO_HABITS, lines=(), **fields):
    """The row that is served when the summarizer proposes `candidate`."""
    report = Report("", clean_text(findings), **fields).with_addendum()
    selection, composer = study(report, habits, lines)
    candidates = [] if selection.refusal else in_beam_order([(candidate, 0)], composer.compose)
    return draft_row(report, "main", selection, candidates, False)


def impression(*arguments, **options):
    return draft(*arguments, **options)["impression"]
