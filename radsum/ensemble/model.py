"""The one inference path: route, generate, re-rank, check, clean up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ..clinical.labeler import RuleLabeler
from ..clinical.observations import OBSERVATIONS
from ..errors import InputError
from ..models.inputs import model_input
from ..models.runtime import Classifier, Hypothesis
from .bundle import Text
from .far import first_best
from .layout import MANIFEST_FILE, PREDICTOR_FOLDER, SUMMARIZERS_FOLDER, UNKNOWN, Manifest
from .routing import Router
from .writer import Draft, Writer


class Ensemble:
    """Implements `bundle.Model`. Each part is loaded when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._manifest = Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())
        self._settings = self._manifest.settings
        self._labeler = RuleLabeler()
        self._writers: dict[str, Writer] = {}
        known = self._manifest.sources
        self.sources = [*known, UNKNOWN] if len(known) > 1 else [*known]

    def route(self, reports: Sequence[Text]) -> list[str]:
        return self._router.route(reports)

    def summarize(self, reports: Sequence[Text]) -> list[dict[str, Any]]:
        return self._results(reports, None, traced=False)

    def trace(self, reports: Sequence[Text], source: str | None = None) -> list[dict[str, Any]]:
        if source is not None and source not in self.sources:
            raise InputError(f"This model has summarizers for {', '.join(self.sources)} only.")
        return self._results(reports, source, traced=True)

    @cached_property
    def _router(self) -> Router:
        return Router(self._folder, self._manifest)

    @cached_property
    def _predictor(self) -> Classifier:
        return Classifier(self._folder / PREDICTOR_FOLDER)

    def _writer(self, source: str) -> Writer:
        if source not in self._writers:
            folder = self._folder / SUMMARIZERS_FOLDER / source
            self._writers[source] = Writer(folder, self._manifest)
        return self._writers[source]

    def _results(
        self, reports: Sequence[Text], forced: str | None, *, traced: bool
    ) -> list[dict[str, Any]]:
        predictions: list[list[bool]] = [[] for _ in reports]
        if traced or self._settings.reranker == "far":
            texts = [model_input(report.findings, report.background) for report in reports]
            predictions = (self._predictor.logits(texts) > 0).tolist()
        results: list[dict[str, Any]] = [{} for _ in reports]
        for place, source, beams in self._decoded(reports, forced):
            report, predicted, writer = reports[place], predictions[place], self._writer(source)
            drafts = writer.drafts(report, beams, predicted, check=self._settings.check)
            results[place] = self._result(report, source, _best(drafts))
            if traced:
                results[place] |= self._trace(writer, report, beams, predicted, drafts)
        return results

    def _decoded(
        self, reports: Sequence[Text], forced: str | None
    ) -> Iterator[tuple[int, str, list[Hypothesis]]]:
        only = forced or (self.sources[0] if len(self.sources) == 1 else None)
        places = defaultdict(list)
        for place, source in enumerate([only] * len(reports) if only else self.route(reports)):
            places[source].append(place)
        for source, group in places.items():
            beams = self._writer(source).beams([reports[place] for place in group])
            for place, hypotheses in zip(group, beams, strict=True):
                yield place, source, hypotheses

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
        writer: Writer,
        report: Text,
        beams: Sequence[Hypothesis],
        predicted: Sequence[bool],
        drafts: Sequence[Draft],
    ) -> dict[str, Any]:
        chosen = _best(drafts)
        far_scores = writer.far_scores([beam.text for beam in beams], predicted)
        return {
            "stages": {
                "beam": beams[0].text,
                "far": beams[first_best(far_scores)].text,
                "reranked": _best(writer.drafts(report, beams, predicted, check=False)).proposed,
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


def _best(drafts: Sequence[Draft]) -> Draft:
    return drafts[first_best([draft.score for draft in drafts])]
