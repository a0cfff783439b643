"""Decides which source a report is from, or that it is from none."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..report import UNKNOWN_SOURCE
from .backends.inputs import model_input
from .backends.runtime import Classifier
from .bundle import Text
from .familiarity import Familiarity, known_share
from .layout import FAMILIARITY_FILE, ROUTER_FOLDER, SUMMARIZERS_FOLDER, Manifest


class Router:
    def __init__(self, bundle: Path, manifest: Manifest) -> None:
        self._sources = manifest.sources
        self._threshold = manifest.settings.route_threshold
        self._classifier = Classifier(bundle / ROUTER_FOLDER) if len(self._sources) > 1 else None
        self._known: list[tuple[set[str], float]] = []
        for source in self._sources:
            stored = (bundle / SUMMARIZERS_FOLDER / source / FAMILIARITY_FILE).read_bytes()
            familiarity = Familiarity.model_validate_json(stored)
            self._known.append((set(familiarity.terms), familiarity.floor))

    def route(self, reports: Sequence[Text]) -> list[str]:
        if self._classifier:
            texts = [model_input(report.findings, report.background) for report in reports]
            logits = self._classifier.logits(texts)
        else:
            logits = np.zeros((len(reports), 1), dtype=np.float32)
        confidences = 1 / np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)
        routes = []
        for report, best, confidence in zip(reports, logits.argmax(1), confidences, strict=True):
            known, floor = self._known[best]
            sure = confidence >= self._threshold and known_share(report.findings, known) >= floor
            routes.append(self._sources[best] if sure else UNKNOWN_SOURCE)
        return routes
