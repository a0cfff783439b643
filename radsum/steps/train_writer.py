"""Trains the model that rewrites one sentence of the findings as a short line."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean

from ..evaluation.metrics.rouge import rouge
from ..inference.backends.inputs import tidy
from ..registry.refs import Check, ModelRef
from ..runs.parts.fitting import TrainingData
from ..runs.parts.train import Part, base_family, train_part
from ..runs.run import Run
from ..storage.digests import json_digest
from ..training.base_models.families import with_family_defaults
from ..training.examples.load import Example, bundled_examples, team_examples
from ..training.settings.parts import WriterSettings
from ..training.spec import Summarize

Pairs = Sequence[tuple[str, str]]


def line_pairs(examples: Iterable[Example]) -> Pairs:
    return [(tidy(each.sentence), each.line) for each in examples if each.line]


def train_writer(run: Run) -> ModelRef:
    """It sees no report, so new reports never repeat this step."""
    given = run.settings.writer
    settings = with_family_defaults(given, base_family("radsum-writer", given))
    bundled, held_out = bundled_examples()
    pairs = line_pairs([*bundled, *team_examples(run.settings.reader.examples)])
    tested = line_pairs(held_out)
    part = Part(
        "writer",
        __name__,
        settings,
        lambda sampler: TrainingData(Summarize(settings=settings), pairs, tested),
        facts={"examples": json_digest(pairs)},
        complete=lambda trained: [_check(settings, pairs, tested, trained)],
    )
    return train_part(run, part)


def _check(settings: WriterSettings, pairs: Pairs, tested: Pairs, trained: Path) -> Check:
    """The writer must choose words better than a cut does. An untrained model only copies."""
    from ..inference.backends.generator import load_generator
    from ..inference.backends.settings import DecodingSettings
    from ..training.export.models import export_writer

    folder = trained.with_name("export")
    export_writer(trained, folder, pairs, settings.input_tokens)
    sentences, lines = zip(*tested, strict=True)
    decoded = load_generator(folder).decode(sentences, DecodingSettings(beams=1))
    outputs = [beams[0].text for beams in decoded]
    cuts = [
        " ".join(sentence.split()[: len(output.split())])
        for sentence, output in zip(sentences, outputs, strict=True)
    ]
    written, cut = (
        mean(rouge(line, text)[-1] for line, text in zip(lines, texts, strict=True))
        for texts in (outputs, cuts)
    )
    passed = written - cut >= settings.least_lead
    return Check(
        name="writes held-out lines",
        passed=passed,
        detail=f"ROUGE-L is {written:.3f} on {len(tested)} held-out sentences, against "
        f"{cut:.3f} for cutting them as short, and writer.least_lead is {settings.least_lead:g}."
        f"{'' if passed else ' Train it for more epochs.'}",
        numbers={"written": written, "cut": cut, "least_lead": settings.least_lead},
    )
