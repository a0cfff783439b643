"""All the settings of one run. Each section is defined beside the code that it governs."""

from pydantic import Field

from ..data.settings import DataSettings
from ..evaluation.labelers import LabelerSettings
from ..evaluation.settings import EvaluationSettings
from ..inference.settings import EnsembleSettings
from ..promotion.gate.settings import PromotionSettings
from ..schema import Frozen
from ..training.search_settings import SearchSettings
from ..training.settings import (
    PredictorSettings,
    PretrainSettings,
    ReaderSettings,
    RouterSettings,
    SummarizerSettings,
    WriterSettings,
)
from ..training.warm_settings import WarmStartSettings


class RunSettings(Frozen):
    seed: int = Field(default=0, ge=0, lt=2**32)
    data: DataSettings
    labeler: LabelerSettings = LabelerSettings()
    pretrain: PretrainSettings = PretrainSettings()
    search: SearchSettings = SearchSettings()
    summarizer: SummarizerSettings = SummarizerSettings()
    warm_start: WarmStartSettings = WarmStartSettings()
    reader: ReaderSettings = ReaderSettings()
    writer: WriterSettings = WriterSettings()
    predictor: PredictorSettings = PredictorSettings()
    router: RouterSettings = RouterSettings()
    ensemble: EnsembleSettings = EnsembleSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    promotion: PromotionSettings = PromotionSettings()
