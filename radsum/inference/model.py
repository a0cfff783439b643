"""The one inference path: route, generate, re-rank, check, clean up."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ..cleaning import clean_text
from ..errors import InputError
from ..report import UNKNOWN_SOURCE, Report
from .backends.decoder import Decoder
from .backends.inputs import model_input
from .backends.runtime import Classifier
from .bundle import Text
from .check.checker import Checker
from .check.profile import Profile
from .clinical.labeler import RuleLabeler
from .clinical.observations import OBSERVATIONS
from .drafts import Beams, Draft, Drafter, best
from .layout import (
    MANIFEST_FILE,
    PREDICTOR_FOLDER,
    PROFILE_FILE,
    STYLE_FILE,
    SUMMARIZERS_FOLDER,
    Manifest,
)
from .ranking.style import Style
from .route import Router


class Ensemble:
    """Implements `bundle.Model`. Each part is loaded when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._manifest = Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())
        self._settings = self._manifest.settings
        self._labeler = RuleLabeler()
        self._summarizers: dict[str, tuple[Decoder, Drafter]] = {}
        known = self._manifest.sources
        self.sources = [*known, UNKNOWN_SOURCE] if len(known) > 1 else [*known]

    def route(self, reports: Sequence[Text]) -> list[str]:
        return self._router.route(_cleaned(reports))

    def summarize(self, reports: Sequence[Text]) -> list[dict[str, Any]]:
        return self._results(_cleaned(reports), None, traced=False)

    def trace(self, reports: Sequence[Text], source: str | None = None) -> list[dict[str, Any]]:
        if source is not None and source not in self.sources:
            raise InputError(f"This model has summarizers for {', '.join(self.sources)} only.")
        return self._results(_cleaned(reports), source, traced=True)

    @cached_property
    def _router(self) -> Router:
        return Router(self._folder, self._manifest)

    @cached_property
    def _predictor(self) -> Classifier:
        return Classifier(self._folder / PREDICTOR_FOLDER)

    def _summarizer(self, source: str) -> tuple[Decoder, Drafter]:
        if source not in self._summarizers:
            folder = self._folder / SUMMARIZERS_FOLDER / source
            checker = Checker(Profile.model_validate_json((folder / PROFILE_FILE).read_bytes()))
            drafter = Drafter(Style.load(folder / STYLE_FILE), checker)
            self._summarizers[source] = Decoder(folder), drafter
        return self._summarizers[source]

    def _results(
        self, reports: Sequence[Text], forced: str | None, *, traced: bool
    ) -> list[dict[str, Any]]:
        predictions: list[list[bool]] = [[] for _ in reports]
        if traced or self._settings.reranker == "far":
            texts = [model_input(report.findings, report.background) for report in reports]
            predictions = (self._predictor.logits(texts) > 0).tolist()
        results: list[dict[str, Any]] = [{} for _ in reports]
        for source, places in self._by_source(reports, forced).items():
            decoder, drafter = self._summarizer(source)
            settled = {place: self._settled(drafter, reports[place]) for place in places}
            # A trace shows what the summarizer would have written, even where it isn't asked.
            asked = {at: self._input(reports[at]) for at in places if traced or not settled[at]}
            decoded = decoder.decode([*asked.values()], self._settings.decoding)
            for place in places:
                report, predicted = reports[place], predictions[place]
                beams = next(decoded) if place in asked else []
                drafts = settled[place] or self._ranked(
                    drafter, report, beams, predicted, check=self._settings.check
                )
                results[place] = self._result(report, source, best(drafts))
                if traced:
                    results[place] |= self._trace(drafter, report, beams, predicted, drafts)
        return results

    def _by_source(self, reports: Sequence[Text], forced: str | None) -> dict[str, list[int]]:
        only = forced or (self.sources[0] if len(self.sources) == 1 else None)
        places = defaultdict(list)
        for place, source in enumerate(
            [only] * len(reports) if only else self._router.route(reports)
        ):
            places[source].append(place)
        return places

    def _input(self, report: Text) -> str:
        return model_input(report.findings, report.background * self._manifest.use_background)

    def _settled(self, drafter: Drafter, report: Text) -> list[Draft]:
        settings = self._settings
        if settings.stock_threshold and settings.check and settings.reranker == "expectation":
            return drafter.by_stock(report, settings.stock_threshold)
        return []

    def _ranked(
        self,
        drafter: Drafter,
        report: Text,
        beams: Beams,
        predicted: Sequence[bool],
        *,
        check: bool,
    ) -> list[Draft]:
        if self._settings.reranker == "expectation":
            return drafter.by_expectation(report, beams, check=check)
        if self._settings.reranker == "far":
            return drafter.by_far(report, beams, predicted, check=check)
        return drafter.in_beam_order(report, beams, check=check)

    def _result(self, report: Text, source: str, chosen: Draft) -> dict[str, Any]:
        impression = self._served(chosen)
        evidence = [
            {
                "sentence": statement.text,
                "origin": statement.origin,
                "findings": [
                    {"start": start, "end": end, "text": report.findings[start:end]}
                    for start, end in statement.spans
                ],
            }
            for statement in chosen.repaired.statements
        ]
        return {
            "id": report.id,
            "impression": impression,
            "source": source,
            "observations": dict(self._labeler.label([impression])[0]),
            "evidence": evidence,
        }

    def _trace(
        self,
        drafter: Drafter,
        report: Text,
        beams: Beams,
        predicted: Sequence[bool],
        drafts: Sequence[Draft],
    ) -> dict[str, Any]:
        chosen = best(drafts)
        return {
            "stages": {
                "beam": beams[0][0],
                "far": best(drafter.by_far(report, beams, predicted, check=False)).proposed,
                "reranked": best(
                    self._ranked(drafter, report, beams, predicted, check=False)
                ).proposed,
                "checked": chosen.text(list_numbers=True),
                "cleaned": chosen.text(list_numbers=False),
            },
            "predicted": dict(zip(OBSERVATIONS, predicted, strict=True)),
            "candidates": [
                {
                    "text": self._served(draft),
                    "proposed": draft.proposed,
                    "score": draft.score,
                    "added": draft.repaired.added,
                    "dropped": draft.repaired.dropped,
                    "chosen": draft is chosen,
                }
                for draft in drafts
            ],
            "added": chosen.repaired.added,
            "dropped": chosen.repaired.dropped,
        }

    def _served(self, draft: Draft) -> str:
        return draft.text(list_numbers=self._settings.list_numbers == "keep")


def _cleaned(reports: Sequence[Text]) -> list[Report]:
    """As the readers would leave them, so every interface gives the same impression."""
    return [Report(r.id, clean_text(r.findings), clean_text(r.background)) for r in reports]
