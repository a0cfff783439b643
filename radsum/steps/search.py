"""The optional search: training trials, then the decoding grid, both scored on validation."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import product
from pathlib import Path

from ..data.dataset import Dataset
from ..errors import InputError
from ..evaluation.labelers import load_labeler
from ..inference.backends.settings import DecodingSettings
from ..progress import Progress, say
from ..registry.models import fetch
from ..registry.refs import ModelRef
from ..registry.store import Store
from ..runs.parts.fitting import checkpoint_key, fit
from ..runs.parts.sampling import Sampler, reports_in, sample_of
from ..runs.parts.train import PartTraining, folder_of
from ..runs.preview import describing
from ..runs.run import Run, Step, run_step
from ..training.base_models.families import search_for
from ..training.search import Choice, Hopeless, Tried, best_choice
from ..training.settings.parts import SummarizerSettings
from ..training.spec import MODEL_FOLDER
from .train_summarizer import summarizer_family, summarizer_part, train_summarizer


class _PrunedError(Exception):
    pass


def search(run: Run, dataset: Dataset, pretrained: ModelRef | None) -> Run:
    """The same run, with the best settings in place of the given ones."""
    space = run.settings.search
    if not space.enabled:
        return run
    if not dataset.sources[dataset.base_source].validation.count:
        raise InputError(f"The search needs validation reports of {dataset.base_source}.")
    space = search_for(space, run.settings.summarizer, summarizer_family(run, dataset))
    # A refit has trained on validation, so choices are made on the plain fit.
    plain = _changed(run, {"fit_on": "train"})

    def attempt(number: int, choice: Choice, hopeless: Hopeless) -> Tried:
        return _trial(_changed(plain, choice), dataset, pretrained, number, hopeless)

    choice = best_choice(space, run.settings.seed, attempt) if space.trials else {}
    best = _changed(plain, choice)
    decoding = _grid(
        best, dataset, train_summarizer(best, dataset, dataset.base_source, pretrained)
    )
    say(f"search: chose {choice | decoding.model_dump()}")
    tuned = _changed(run, choice).settings
    ensemble = tuned.ensemble.model_copy(update={"decoding": decoding})
    return run.model_copy(update={"settings": tuned.model_copy(update={"ensemble": ensemble})})


def _changed(run: Run, changes: Mapping[str, object]) -> Run:
    summarizer = SummarizerSettings.model_validate(
        {**run.settings.summarizer.model_dump(), **changes}
    )
    settings = run.settings.model_copy(update={"summarizer": summarizer})
    return run.model_copy(update={"settings": settings})


def _trial(
    run: Run, dataset: Dataset, start: ModelRef | None, number: int, hopeless: Hopeless
) -> Tried:
    part, seed = summarizer_part(run, dataset, dataset.base_source, start), run.settings.seed
    store = Store.open()
    training = PartTraining(store, part, seed)
    data = partial(part.data, Sampler(store.workspace, seed))

    def work(step: Step) -> Tried:
        losses: list[float] = []

        def record(values: Mapping[str, float], at: int) -> None:
            step.log_metrics(values, at)
            if "validation_loss" in values:
                losses.append(values["validation_loss"])
                if hopeless(len(losses) - 1, losses[-1]) and len(losses) < part.settings.epochs:
                    raise _PrunedError

        try:
            fit(step, data(), folder_of(step.store, training.start), seed, record)
            judge = _Judge(step, run, dataset, step.scratch / MODEL_FOLDER)
            score = judge.score(run.settings.ensemble.decoding)
            step.log_metrics({"harmonic_mean": score})
        except _PrunedError:
            score = None
        step.log_metrics({"pruned": score is None})
        step.workspace.delete(checkpoint_key(step))
        return Tried(losses=tuple(losses), score=score)

    with describing(data):
        return run_step(
            run,
            f"search-trial-{number + 1}",
            settings=training.settings | _scoring_identity(run),
            inputs=training.inputs,
            code=[__name__],
            result=Tried,
            work=work,
        )


def _grid(run: Run, dataset: Dataset, summarizer: ModelRef) -> DecodingSettings:
    space = run.settings.search
    grid = [
        run.settings.ensemble.decoding.model_copy(
            update={"beams": beams, "max_tokens": tokens, "no_repeat_ngram": ngram}
        )
        for beams, tokens, ngram in product(space.beams, space.max_tokens, space.no_repeat_ngram)
    ]

    def work(step: Step) -> DecodingSettings:
        judge = _Judge(step, run, dataset, fetch(step.store, summarizer))
        progress, scores = Progress("decoding setting", len(grid)), []
        for index, decoding in enumerate(grid):
            scores.append(judge.score(decoding))
            step.log_metrics({"harmonic_mean": scores[-1], **decoding.model_dump()}, index)
            progress.advance()
        return grid[scores.index(max(scores))]

    return run_step(
        run,
        "search-decoding",
        settings=_scoring_identity(run),
        inputs={
            "summarizer": summarizer.digest,
            "validation": dataset.sources[dataset.base_source].validation.digest,
        },
        code=[__name__],
        result=DecodingSettings,
        work=work,
    )


def _scoring_identity(run: Run) -> dict[str, object]:
    return {
        "decoding": run.settings.ensemble.decoding.model_dump(),
        "evaluation": run.settings.evaluation.model_dump(mode="json"),
        "labeler": load_labeler(run.settings.labeler).name,
        "search": run.settings.search.model_dump(mode="json", exclude={"trials"}),
    }


class _Judge:
    """Scores a summarizer's best beam, exported as it would be served."""

    def __init__(self, step: Step, run: Run, dataset: Dataset, trained: Path) -> None:
        from ..evaluation.metrics.statistics import Scorer
        from ..inference.backends.generator import load_generator
        from ..inference.backends.inputs import model_input
        from ..training.export.models import export_summarizer

        settings, base = run.settings, dataset.sources[dataset.base_source]
        folder = step.scratch / "export"
        tokens = settings.summarizer.input_tokens
        export_summarizer(trained, folder, reports_in(step.workspace, [base.train]), tokens)
        self._decoder = load_generator(folder)
        self._scorer = Scorer(load_labeler(settings.labeler), settings.evaluation)
        self._reports = list(
            sample_of(step.workspace, [base.validation], settings.search.reports, settings.seed)
        )
        self._texts = [
            model_input(report.findings, report.background * settings.summarizer.use_background)
            for report in self._reports
        ]

    def score(self, decoding: DecodingSettings) -> float:
        from ..evaluation.metrics.scores import scores, totals

        outputs = [beams[0].text for beams in self._decoder.decode(self._texts, decoding)]
        statistics = self._scorer.statistics(self._reports, {"trial": outputs})["trial"]
        mean = float(scores(totals(statistics))["harmonic_mean"])
        return 0.0 if math.isnan(mean) else mean
