"""Trains the model that rewrites one sentence of the findings as a short line."""

from collections.abc import Iterable

from ..inference.backends.inputs import tidy
from ..registry.refs import ModelRef
from ..runs.fitting import Lesson, fit_part
from ..runs.run import Run, Step, run_step
from ..storage.digests import json_digest
from ..training.base_model import find_base_model
from ..training.examples.load import Example, bundled_examples, team_examples
from ..training.spec import Summarize

WRITER = "radsum-writer"


def line_pairs(examples: Iterable[Example]) -> list[tuple[str, str]]:
    return [(tidy(each.sentence), each.line) for each in examples if each.line]


def train_writer(run: Run) -> ModelRef:
    """It sees no report, so new reports never repeat this step."""
    settings, seed = run.settings.writer, run.settings.seed
    base = find_base_model(settings.base_model, settings.revision)
    bundled, held_out = bundled_examples()
    pairs = line_pairs([*bundled, *team_examples(run.settings.reader.examples)])

    def work(step: Step) -> ModelRef:
        lesson = Lesson(
            Summarize(settings=settings), base.folder, seed, pairs, line_pairs(held_out)
        )
        facts = {"base_model": settings.base_model, "base_model_revision": base.revision}
        return fit_part(step, WRITER, lesson, trained_on=[], facts=facts)

    return run_step(
        run,
        "writer",
        settings={**settings.learning(), "seed": seed},
        inputs={"base_model_revision": base.revision, "examples": json_digest(pairs)},
        code=[__name__],
        result=ModelRef,
        work=work,
    )
