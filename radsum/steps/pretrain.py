"""Continues pretraining on training-split text and the corpus."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ..data.dataset import Dataset, Split, load_corpus
from ..progress import say
from ..registry.models import champion, must_retrain, record_of
from ..registry.refs import ModelRef
from ..registry.store import Store
from ..runs.parts.fitting import TrainingData
from ..runs.parts.sampling import Sampler, count_of, reports_in
from ..runs.parts.train import Part, base_family, base_model_of, train_part
from ..runs.parts.trainjob import TEMPLATE_VARIABLE
from ..runs.run import Run, skip_step
from ..storage.workspace import Workspace
from ..training.base_models.families import why_no_pretraining
from ..training.settings.parts import PretrainSettings
from ..training.spec import Denoise

PRETRAINED = "radsum-pretrained"
LEAST_REPORTS = 10_000
_HELD_OUT_DOCUMENTS = 64  # From each source, and from each corpus.
_HOLD_OUT_EVERY = 100


def pretrain(run: Run, dataset: Dataset) -> ModelRef | None:
    settings = run.settings.pretrain
    if settings.enabled is False:
        return None
    summarizer = run.settings.summarizer
    if cause := why_no_pretraining(settings, summarizer, base_family(PRETRAINED, summarizer)):
        skip_step(run, "pretrain", cause)
        return None
    if not settings.refresh and (standing := _standing_champion(settings, dataset)):
        skip_step(run, "pretrain", f"the champion's, version {standing.version}, still stands")
        return standing
    train = [splits.train for splits in dataset.sources.values()]
    is_asked_for = settings.enabled is True or settings.refresh or dataset.corpus
    if not is_asked_for and count_of(train) < LEAST_REPORTS:
        cause = f"{count_of(train):,} reports and no corpus are too little text to help"
        skip_step(run, "pretrain", cause)
        return None

    def rows(documents: Iterable[str]) -> Iterator[list[str]]:
        from ..training.objectives.windows import windows

        for document in documents:
            yield from windows(document, settings.window_words, settings.stride_words)

    def data(sampler: Sampler) -> TrainingData:
        if settings.nodes > 1 and TEMPLATE_VARIABLE not in os.environ:
            say("pretrain.nodes needs a pipeline compiled with it, so this machine trains alone.")
        workspace = sampler.workspace
        held_out = [
            islice(_report_texts(workspace, [splits.validation]), _HELD_OUT_DOCUMENTS)
            for splits in dataset.sources.values()
        ]
        corpus, held_corpus = (_corpus(workspace, dataset, held_out=each) for each in (False, True))
        return TrainingData(
            Denoise(settings=settings),
            rows(chain(_report_texts(workspace, train), corpus)),
            rows(chain(*held_out, held_corpus)),
        )

    splits = [*train, *dataset.corpus]
    part = Part("pretrain", __name__, settings, data, train=splits, registered_as=PRETRAINED)
    return train_part(run, part)


def _standing_champion(settings: PretrainSettings, dataset: Dataset) -> ModelRef | None:
    """Pretraining can take days, so neither new reports nor a new radsum repeat it."""
    store = Store.open()
    if not (current := champion(store, PRETRAINED)):
        return None
    record = record_of(store, current)
    known = record.origin.settings.keys() & PretrainSettings.model_fields.keys()
    earlier = PretrainSettings.model_validate({key: record.origin.settings[key] for key in known})
    unset = ["revision", *(["batch_size"] if settings.batch_size is None else [])]
    is_same = (
        earlier.learning(*unset) == settings.learning(*unset)
        and record.corpus == dataset.corpus
        and record.facts["base_model_revision"]
        == base_model_of(store, PRETRAINED, settings).revision
    )
    return current if is_same and not must_retrain(store, current) else None


def _report_texts(workspace: Workspace, splits: Iterable[Split]) -> Iterator[str]:
    return (f"{report.findings}\n{report.impression}" for report in reports_in(workspace, splits))


def _corpus(workspace: Workspace, dataset: Dataset, *, held_out: bool) -> Iterator[str]:
    last_held = _HOLD_OUT_EVERY * _HELD_OUT_DOCUMENTS
    for split in dataset.corpus:
        documents = islice(load_corpus(workspace, split), last_held if held_out else None)
        for number, document in enumerate(documents, 1):
            if held_out == (number % _HOLD_OUT_EVERY == 0 and number <= last_held):
                yield document
