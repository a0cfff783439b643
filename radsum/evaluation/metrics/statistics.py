"""Per-report statistics. Every score is a function of their sums, so resampling is cheap."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ...inference.clinical.observations import Labeler
from ...inference.clinical.words import words
from ...report import Report
from ..findings import matching
from ..settings import BertScoreSettings, EvaluationSettings
from . import bleu, rouge
from .bertscore import BertScore
from .conditions import FlagReader, agreement, faithfulness
from .radgraph import RadGraph
from .scores import Statistics, harmonic_members

WITHOUT_MODELS = EvaluationSettings(bertscore=BertScoreSettings(enabled=False))
_FINDINGS = [f"{kind}_findings" for kind in matching.FindingCounts._fields]


class Scorer:
    """Scores outputs against reports' own impressions. By default it loads no scoring model."""

    def __init__(self, labeler: Labeler, settings: EvaluationSettings = WITHOUT_MODELS) -> None:
        self.settings = settings
        self.flags = FlagReader(labeler)
        self.labeler_name = labeler.name
        self._models: dict[str, BertScore | RadGraph] = {}
        if settings.bertscore.enabled:
            self._models["bertscore"] = BertScore(settings.bertscore)
        if settings.radgraph:
            self._models["radgraph"] = RadGraph()

    def without_models(self) -> "Scorer":
        """A scorer that skips BERTScore and RadGraph, and shares this one's labels."""
        quick = copy(self)
        quick._models = {}
        return quick

    def signatures(self) -> dict[str, str]:
        """How each score was computed. Scores with different signatures don't compare."""
        return {
            "rouge": rouge.SIGNATURE,
            "bleu": bleu.signature(),
            **{name: model.signature for name, model in self._models.items()},
            "findings": matching.SIGNATURE,
            "factual": f"labeler:{self.labeler_name}|uncertain:positive",
            "harmonic_mean": "of:" + ",".join(harmonic_members(self._models)),
        }

    def statistics(
        self, reports: Sequence[Report], systems: Mapping[str, Sequence[str]]
    ) -> dict[str, Statistics]:
        """For each system's outputs, arrays with one row per report."""
        references = [report.impression for report in reports]
        findings = self.flags([report.findings for report in reports])
        wanted = self.flags(references)
        # Stages mostly agree and radiologists use templates, so most pairs repeat.
        distinct: dict[tuple[str, str], int] = {}
        rows = {
            name: [
                distinct.setdefault(pair, len(distinct))
                for pair in zip(references, outputs, strict=True)
            ]
            for name, outputs in systems.items()
        }
        wording = self._wording(list(distinct))
        counted = cache(matching.count_findings)
        statistics: dict[str, Statistics] = {}
        for name, outputs in systems.items():
            written = self.flags(outputs)
            counts = [
                counted(report.findings, report.impression, output)
                for report, output in zip(reports, outputs, strict=True)
            ]
            statistics[name] = {
                **select(wording, rows[name]),
                **dict(zip(_FINDINGS, np.array(counts).T, strict=True)),
                **agreement(wanted, written),
                **faithfulness(findings, wanted, written),
            }
        return statistics

    def _wording(self, pairs: Sequence[tuple[str, str]]) -> Statistics:
        return {
            "reports": np.ones(len(pairs)),
            "rouge": np.array([rouge.rouge(*pair) for pair in pairs]),
            "bleu": np.array([bleu.counts(*pair) for pair in pairs]),
            "reference_words": np.array([len(words(reference)) for reference, _ in pairs]),
            "output_words": np.array([len(words(output)) for _, output in pairs]),
            **{name: np.array(model.score(pairs)) for name, model in self._models.items()},
        }


def select(statistics: Statistics, rows: Sequence[int] | NDArray[np.intp]) -> Statistics:
    return {name: values[np.asarray(rows, dtype=np.intp)] for name, values in statistics.items()}
