"""The one inference path: route, split, read, select, write, verify."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

from ..cleaning import clean_text
from ..errors import InputError
from ..report import UNKNOWN_SOURCE, Report
from . import layout
from .backends.generator import Generator, load_generator
from .backends.inputs import model_input
from .backends.runtime import Classifier
from .backends.settings import DecodingSettings
from .bundle import Text
from .clinical.observations import OBSERVATIONS
from .habits import Habits
from .passages import Passage, read_passages
from .ranking.rank import Beams, CandidateImpression, best, by_expectation, by_far, in_beam_order
from .ranking.style import Style
from .read import Reader
from .route import Router
from .rows import candidate_rows, draft_row
from .select import Selection, select
from .split import split_findings
from .write import Composer, Impression, needs_a_line

_LINES = DecodingSettings(beams=4, margin=2, length_penalty=0.5)
_MOST_LINES = 24  # Of one report. Further findings are quoted, which bounds the time.


class _Summarizer:
    """What the bundle has for one source."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.habits = Habits.model_validate_json((folder / layout.HABITS_FILE).read_bytes())
        self.style = Style.load(folder / layout.STYLE_FILE)

    @cached_property
    def generator(self) -> Generator:
        return load_generator(self._folder)

    def beams(self, texts: Sequence[str], search: DecodingSettings) -> Iterator[Beams]:
        """The model is loaded only if a text needs it."""
        return self.generator.decode(texts, search) if texts else iter(())


@dataclass(frozen=True, repr=False)
class _Study:
    """A report, read and ready to be drafted."""

    report: Report
    style: Style
    selection: Selection
    composer: Composer
    predicted: Sequence[bool]


class Ensemble:
    """Implements `BundledModel`. Each part is loaded when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        stored = (folder / layout.MANIFEST_FILE).read_bytes()
        self._manifest = layout.Manifest.model_validate_json(stored)
        self._settings = self._manifest.settings
        self._summarizers: dict[str, _Summarizer] = {}
        known = self._manifest.sources
        self.sources = [*known, UNKNOWN_SOURCE] if len(known) > 1 else [*known]

    def route(self, reports: Sequence[Text]) -> list[str]:
        return self._router.route(_cleaned(reports))

    def summarize(self, reports: Sequence[Text], source: str | None = None) -> list[dict[str, Any]]:
        rows = self._rows(_cleaned(reports), source, traced=False)
        return [{"id": row["id"], "error": row["error"]} if "error" in row else row for row in rows]

    def trace(self, reports: Sequence[Text], source: str | None = None) -> list[dict[str, Any]]:
        return self._rows(_cleaned(reports), source, traced=True)

    @cached_property
    def _router(self) -> Router:
        return Router(self._folder, self._manifest)

    @cached_property
    def _predictor(self) -> Classifier:
        return Classifier(self._folder / layout.PREDICTOR_FOLDER)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self._folder / layout.READER_FOLDER)

    @cached_property
    def _writer(self) -> Generator:
        return load_generator(self._folder / layout.WRITER_FOLDER)

    def _summarizer(self, source: str) -> _Summarizer:
        if source not in self._summarizers:
            folder = self._folder / layout.SUMMARIZERS_FOLDER / source
            self._summarizers[source] = _Summarizer(folder)
        return self._summarizers[source]

    def _rows(
        self, reports: Sequence[Report], forced: str | None, *, traced: bool
    ) -> list[dict[str, Any]]:
        if forced is not None and forced not in self.sources:
            raise InputError(f"This model has summarizers for {', '.join(self.sources)} only.")
        only = forced or (self.sources[0] if len(self.sources) == 1 else None)
        indices: defaultdict[str, list[int]] = defaultdict(list)
        for at, source in enumerate([only] * len(reports) if only else self._router.route(reports)):
            indices[source].append(at)
        rows: dict[int, dict[str, Any]] = {}
        for source, own in indices.items():
            drafted = self._draft([reports[at] for at in own], source, traced=traced)
            rows.update(zip(own, drafted, strict=True))
        return [rows[at] for at in range(len(reports))]

    def _draft(
        self, reports: Sequence[Report], source: str, *, traced: bool
    ) -> list[dict[str, Any]]:
        summarizer, settings = self._summarizer(source), self._settings
        studies = self._read(reports, summarizer, predict=traced or settings.reranker == "far")
        shortcuts = [*map(self._without_beams, studies)]
        # A trace also shows what the summarizer writes where the draft has no need of it.
        searched = [traced or shortcut is None for shortcut in shortcuts]
        texts = [*map(self._input, compress(reports, searched))]
        decoded = summarizer.beams(texts, settings.decoding)
        numbers, rows = settings.list_numbers == "keep", []
        for study, candidates, is_searched in zip(studies, shortcuts, searched, strict=True):
            beams = next(decoded) if is_searched else []
            if candidates is None:
                candidates = self._ranked(study, beams, verified=settings.check)
            row = draft_row(study.report, source, study.selection, candidates, numbers)
            if traced:
                row |= self._trace(study, beams, candidates)
                row |= candidate_rows(candidates, numbers)
            rows.append(row)
        return rows

    def _read(
        self, reports: Sequence[Report], summarizer: _Summarizer, *, predict: bool
    ) -> list[_Study]:
        split = [split_findings(report.findings, report.addendum) for report in reports]
        readings = self._reader.read(each.with_heading for sentences in split for each in sentences)
        selections = [
            select(report, read_passages(sentences, readings), summarizer.habits)
            for report, sentences in zip(reports, split, strict=True)
        ]
        lines = self._propose_lines(selections) if self._settings.check else {}
        predictions: list[list[bool]] = [[] for _ in reports]
        if predict:
            texts = [model_input(report.findings, report.background) for report in reports]
            predictions = (self._predictor.logits(texts) > 0).tolist()
        return [
            _Study(
                report, summarizer.style, found, Composer(report, found, self._reader, lines), of
            )
            for report, found, of in zip(reports, selections, predictions, strict=True)
        ]

    def _propose_lines(self, selections: Sequence[Selection]) -> dict[Passage, list[str]]:
        """The writer's lines for each long sentence that was chosen. Repeats are decoded once."""
        chosen = (each for selection in selections for each in selection.chosen[:_MOST_LINES])
        inputs = {each: model_input(each.text) for each in chosen if needs_a_line(each)}
        texts = list(dict.fromkeys(inputs.values()))
        beams = dict(zip(texts, self._writer.decode(texts, _LINES), strict=True)) if texts else {}
        return {each: [beam.text for beam in beams[text]] for each, text in inputs.items()}

    def _input(self, report: Report) -> str:
        return model_input(report.findings, report.background * self._manifest.use_background)

    def _without_beams(self, study: _Study) -> list[CandidateImpression] | None:
        """The report's candidates, if the summarizer is unlikely to improve on them."""
        settings, findings = self._settings, len(study.selection.chosen)
        if study.selection.refusal:
            return []
        if not settings.check or settings.reranker != "expectation":
            return None
        if settings.findings_threshold and findings >= settings.findings_threshold:
            return self._ranked(study, [], verified=True)
        if not findings and settings.stock_threshold:
            candidates = self._ranked(study, [], verified=True)
            if best(candidates).score >= settings.stock_threshold:
                return candidates
        return None

    def _ranked(self, study: _Study, beams: Beams, *, verified: bool) -> list[CandidateImpression]:
        compose = study.composer.compose if verified else Impression.unverified
        if self._settings.reranker == "expectation":
            return by_expectation(beams, compose, study.report, study.style, stock=verified)
        if self._settings.reranker == "far":
            return by_far(beams, compose, study.predicted)
        return in_beam_order(beams, compose)

    def _trace(
        self, study: _Study, beams: Beams, candidates: Sequence[CandidateImpression]
    ) -> dict[str, Any]:
        chosen = best(candidates) if candidates else CandidateImpression("", Impression(()))
        return {
            "stages": {
                "beam": beams[0][0],
                "far": best(by_far(beams, Impression.unverified, study.predicted)).proposed,
                "reranked": best(self._ranked(study, beams, verified=False)).proposed,
                "checked": chosen.text(list_numbers=True),
                "cleaned": chosen.text(list_numbers=False),
            },
            "predicted": dict(zip(OBSERVATIONS, study.predicted, strict=True)),
            "added": chosen.impression.added,
            "dropped": chosen.impression.dropped,
        }


def _cleaned(reports: Sequence[Text]) -> list[Report]:
    """As the readers would leave them, so every interface gives the same impression."""
    return [
        Report(
            each.id,
            clean_text(each.findings),
            clean_text(each.background),
            addendum=clean_text(each.addendum),
            modality=each.modality,
            body_part=each.body_part,
        )
        for each in reports
    ]
