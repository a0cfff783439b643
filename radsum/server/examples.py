"""Synthetic requests and a reply, for the API's reference."""

from typing import Any

# This also warms a model, so it has what needs every part: a long and urgent finding.
CT_FINDINGS = (
    "Lungs: There is a large right pneumothorax with collapse of the right lower lobe and leftward"
    " shift of the mediastinum.\nHeart: Normal in size.\nLiver: 8 mm simple cyst."
)
_FINDINGS = "Small left pleural effusion. Mild degenerative changes of the spine."

REPORT: dict[str, Any] = {"id": "a", "findings": _FINDINGS, "modality": "XR", "body_part": "chest"}
WHOLE: dict[str, Any] = {"text": f"HISTORY: Dyspnea.\nFINDINGS:\n{CT_FINDINGS}"}
DRAFT: dict[str, Any] = {
    "id": "a",
    "impression": "Small left pleural effusion.",
    "source": "chest",
    "observations": {"Pleural Effusion": "positive"},
    "evidence": [
        {
            "sentence": "Small left pleural effusion.",
            "origin": "generated",
            "findings": [{"start": 0, "end": 28, "text": _FINDINGS[:28]}],
        }
    ],
    "review": [{"start": 29, "end": 68, "text": _FINDINGS[29:], "reason": "left out"}],
    "control": False,
    "model_version": 1,
    "findings": _FINDINGS,
}
