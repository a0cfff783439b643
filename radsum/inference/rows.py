"""A draft as the plain row that every interface gives out."""

from collections.abc import Sequence
from typing import Any

from ..report import Report
from .clinical.labeler import RuleLabeler
from .passages import Passage
from .ranking.rank import CandidateImpression, best
from .select import NO_FINDING, Selection


def draft_row(
    report: Report,
    source: str,
    selection: Selection,
    candidates: Sequence[CandidateImpression],
    list_numbers: bool,
) -> dict[str, Any]:
    chosen = best(candidates) if candidates else None
    impression = chosen.text(list_numbers=list_numbers) if chosen else ""
    statements = chosen.impression.statements if chosen else ()
    stated = {passage for statement in statements for passage in statement.states}

    def span(passage: Passage) -> dict[str, Any]:
        start, end = passage.sentence.start, passage.sentence.end
        return {"start": start, "end": end, "text": report.findings[start:end]}

    return {
        "id": report.id,
        "impression": impression,
        "source": source,
        "observations": dict(RuleLabeler().label([impression])[0]) if impression else {},
        "evidence": [
            {"sentence": each.text, "origin": each.origin, "findings": [*map(span, each.behind)]}
            for each in statements
        ],
        "review": [
            span(passage) | {"reason": reason}
            for passage, reason in selection.concerns.items()
            if passage not in stated
        ],
    } | ({} if impression else {"error": selection.refusal or NO_FINDING})


def candidate_rows(candidates: Sequence[CandidateImpression], list_numbers: bool) -> dict[str, Any]:
    """Another report's stock wording is shown only as far as this report bears it out."""
    rows, chosen = [], best(candidates) if candidates else None
    for each in candidates:
        text = each.text(list_numbers=list_numbers)
        rows.append(
            {
                "text": text,
                "proposed": text if each.is_stock else each.proposed,
                "score": each.score,
                "added": each.impression.added,
                "dropped": each.impression.dropped,
                "chosen": each is chosen,
            }
        )
    return {"candidates": rows}
