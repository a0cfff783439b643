"""Continues pretraining on training-split text and the corpus."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ..data.dataset import Dataset, Split, load_corpus
from ..progress import say
from ..registry.models import champion, must_retrain, part_facts
from ..registry.refs import ModelRef
from ..registry.store import Store
from ..runs.fitting import Lesson, fit_part, reports_in, split_digests
from ..runs.run import Run, Step, run_step
from ..runs.trainjob import TEMPLATE_VARIABLE
from ..training.base_model import find_base_model
from ..training.spec import Denoise

PRETRAINED = "radsum-pretrained"
_HELD_OUT_DOCUMENTS = 64  # From each source, and from each corpus.
_HOLD_OUT_EVERY = 100


def pretrain(run: Run, dataset: Dataset) -> ModelRef | None:
    settings = run.settings.pretrain
    if not settings.enabled:
        return None
    base = find_base_model(settings.base_model, settings.revision)
    learning = settings.learning("refresh")
    origin = {"base_model_revision": base.revision, **split_digests("corpus", dataset.corpus)}
    recipe = hashlib.sha256(json.dumps([learning, origin], sort_keys=True).encode()).hexdigest()
    if not settings.refresh and (standing := _standing_champion(recipe)):
        say(f"pretrain: starting from the champion, {standing}")
        return standing
    train = [splits.train for splits in dataset.sources.values()]

    def work(step: Step) -> ModelRef:
        from ..training.objectives.windows import windows

        if settings.nodes > 1 and TEMPLATE_VARIABLE not in os.environ:
            say("pretrain.nodes needs a pipeline compiled with it, so this machine trains alone.")

        def rows(documents: Iterable[str]) -> Iterator[list[str]]:
            for document in documents:
                yield from windows(document, settings.window_words, settings.stride_words)

        held_out = [
            islice(_report_texts(step, [splits.validation]), _HELD_OUT_DOCUMENTS)
            for splits in dataset.sources.values()
        ]
        lesson = Lesson(
            Denoise(settings=settings),
            start=base.folder,
            seed=run.settings.seed,
            train=rows(chain(_report_texts(step, train), _corpus(step, dataset, held_out=False))),
            validation=rows(chain(*held_out, _corpus(step, dataset, held_out=True))),
        )
        return fit_part(
            step,
            PRETRAINED,
            lesson,
            trained_on=[*train, *dataset.corpus],
            facts={
                "base_model": settings.base_model,
                "base_model_revision": base.revision,
                "recipe": recipe,
            },
        )

    return run_step(
        run,
        "pretrain",
        settings={**learning, "seed": run.settings.seed},
        inputs={**origin, **split_digests("train", train)},
        code=[__name__],
        result=ModelRef,
        work=work,
    )


def _standing_champion(recipe: str) -> ModelRef | None:
    """Pretraining can take days, so new labelled reports alone don't repeat it."""
    store = Store.open()
    current = champion(store, PRETRAINED)
    if current and part_facts(store, current).get("recipe") == recipe:
        return None if must_retrain(store, current) else current
    return None


def _report_texts(step: Step, splits: Iterable[Split]) -> Iterator[str]:
    return (
        f"{report.findings}\n{report.impression}" for report in reports_in(step.workspace, splits)
    )


def _corpus(step: Step, dataset: Dataset, *, held_out: bool) -> Iterator[str]:
    last_held = _HOLD_OUT_EVERY * _HELD_OUT_DOCUMENTS
    for split in dataset.corpus:
        documents = islice(load_corpus(step.workspace, split), last_held if held_out else None)
        for place, document in enumerate(documents, 1):
            if held_out == (place % _HOLD_OUT_EVERY == 0 and place <= last_held):
                yield document
