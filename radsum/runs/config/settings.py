"""All the settings of one run. Each section is defined beside the code that it governs."""

from pydantic import Field

from ...data.settings import DataSettings
from ...evaluation.labelers import LabelerSettings
from ...evaluation.settings import EvaluationSettings
from ...inference.settings import EnsembleSettings
from ...promotion.gate.settings import PromotionSettings
from ...schema import Frozen
from ...training.settings.parts import (
    ClassifierSettings,
    PredictorSettings,
    PretrainSettings,
    ReaderSettings,
    RouterSettings,
    Seq2SeqSettings,
    SummarizerSettings,
    WriterSettings,
)
from ...training.settings.search import SearchSettings
from ...training.settings.warm_start import WarmStartSettings


class RunSettings(Frozen):
    seed: int = Field(
        default=0, ge=0, lt=2**32, description="The seed of every training and sample."
    )
    data: DataSettings = Field(
        description="Where the reports are, and how they are read and split."
    )
    labeler: LabelerSettings = Field(
        LabelerSettings(), description="What labels the observations in a report."
    )
    pretrain: PretrainSettings = Field(
        PretrainSettings(), description="Continued pretraining on the reports' text and the corpus."
    )
    search: SearchSettings = Field(
        SearchSettings(), description="An optional hyperparameter search for the summarizer."
    )
    summarizer: SummarizerSettings = Field(
        SummarizerSettings(),
        description="The models that write an impression from the whole findings.",
    )
    warm_start: WarmStartSettings = Field(
        WarmStartSettings(),
        description="Starting from the champion's parts, to train mostly on new reports.",
    )
    reader: ReaderSettings = Field(
        ReaderSettings(), description="The model that says which sentences are abnormal or urgent."
    )
    writer: WriterSettings = Field(
        WriterSettings(), description="The model that rewrites one finding as a short line."
    )
    predictor: PredictorSettings = Field(
        PredictorSettings(), description="The model that predicts an impression's observations."
    )
    router: RouterSettings = Field(
        RouterSettings(), description="The model that tells which source a report is like."
    )
    ensemble: EnsembleSettings = Field(
        EnsembleSettings(), description="How drafts are decoded, ranked and checked."
    )
    evaluation: EvaluationSettings = Field(
        EvaluationSettings(), description="How a candidate is scored."
    )
    promotion: PromotionSettings = Field(
        PromotionSettings(), description="The gate that a candidate must pass, and who approves it."
    )

    def with_base_models(self) -> list[Seq2SeqSettings | ClassifierSettings]:
        """The sections whose base model this run needs."""
        router = [self.router] if len(self.data.sources) > 1 else []
        return [self.summarizer, self.reader, self.writer, self.predictor, *router]
