"""One source's summarizer, with the re-ranking and the check that follow it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..clinical.labeler import RuleLabeler
from ..clinical.observations import binary
from ..clinical.sentences import split_sentences
from ..models.inputs import model_input
from ..models.runtime import Decoder, Hypothesis
from .agreement import overlap_table
from .bundle import Text
from .check.checker import Checker, Repaired, Statement
from .check.profile import Profile
from .cleanup import clean, is_numbered, join_sentences
from .far import far_score
from .layout import PROFILE_FILE, Manifest


@dataclass(frozen=True, repr=False)
class Draft:
    """A candidate impression: what was proposed, what the check made of it, and its score."""

    proposed: str
    repaired: Repaired
    score: float

    def text(self, *, list_numbers: bool) -> str:
        sentences = [statement.text for statement in self.repaired.statements]
        return join_sentences(sentences, numbered=list_numbers and is_numbered(self.proposed))


class Writer:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._settings = manifest.settings
        self._use_background = manifest.use_background
        self._decoder = Decoder(folder)
        self._checker = Checker(Profile.model_validate_json((folder / PROFILE_FILE).read_bytes()))
        self._labeler = RuleLabeler()

    def beams(self, reports: Sequence[Text]) -> list[list[Hypothesis]]:
        texts = [
            model_input(report.findings, report.background if self._use_background else "")
            for report in reports
        ]
        return self._decoder.decode(texts, self._settings.decoding)

    def far_scores(self, texts: Sequence[str], predicted: Sequence[bool]) -> list[float]:
        return [far_score(binary(labels), predicted) for labels in self._labeler.label(texts)]

    def drafts(
        self, report: Text, beams: Sequence[Hypothesis], predicted: Sequence[bool], *, check: bool
    ) -> list[Draft]:
        texts = [beam.text for beam in beams]
        repair = self._checker.read(report.findings, report.background).repair if check else _as_is
        drafts = [Draft(text, repair(text), 0) for text in texts]
        if self._settings.reranker == "agreement":
            weights = np.exp([beam.log_probability / 2 for beam in beams])
            served = [draft.text(list_numbers=True) for draft in drafts]
            scores = (overlap_table(served, texts) @ weights).tolist()
        elif self._settings.reranker == "far":
            scores = self.far_scores(texts, predicted)
        else:
            scores = [0.0] * len(texts)
        return [Draft(d.proposed, d.repaired, s) for d, s in zip(drafts, scores, strict=True)]


def _as_is(text: str) -> Repaired:
    text = clean(text)
    statements = (
        Statement(text[start:end], "generated", ()) for start, end in split_sentences(text)
    )
    return Repaired(tuple(statements), added=0, dropped=0)
