"""The bundled sample: synthetic chest reports in two house styles, about no real patient.

`python -m radsum.data.sample.reports` writes the bundled files again.
"""

import json
import random
from pathlib import Path

from ...report import Report
from ..dataset import report_fields
from .conditions import CONDITIONS, Condition, Wording

SAMPLE_SIZES = {"structured": 220, "narrative": 180}
SAMPLE_SEED = 67  # One that gives each style at least 20 test reports.
_FOLDER = Path(__file__).parent

_ROUTINE_REASONS = ("cough", "chest tightness", "preoperative assessment", "wheeze", "fatigue")
_NORMAL = {
    "structured": {
        "devices": ("none",),
        "lungs": (
            "symmetric aeration, negative for consolidation or edema",
            "fully inflated, negative for airspace opacity",
            "uniform aeration, negative for nodule or consolidation",
        ),
        "pleura": ("negative for effusion or pneumothorax", "sharp sulci, negative for effusion"),
        "heart": ("normal caliber and configuration", "nonenlarged on this projection"),
        "mediastinum": (
            "midline trachea, smooth hilar outlines",
            "nonwidened, left aortic arch, symmetric hila",
        ),
        "bones": ("negative for fracture", "age-appropriate mineralization", "aligned, intact"),
    },
    "narrative": {
        "heart": (
            "the cardiac shadow is of normal width",
            "the heart and both hila keep their normal outline",
            "the cardiothoracic ratio is not increased",
        ),
        "lungs": (
            "both lung fields look clear throughout",
            "I can see no collapse or consolidation in either lung",
            "all zones of both lungs remain well aerated",
        ),
        "pleura": (
            "both costophrenic recesses are crisp",
            "I can see no pleural fluid on either side",
        ),
        "devices": (),
        "bones": ("the bony thorax looks sound", "nothing of note is shown in the ribs"),
    },
}
_INCIDENTAL = {
    "structured": ("multilevel endplate spurring", "slight thoracic dextrocurvature"),
    "narrative": ("minor spondylosis is in keeping with age", "the spine has a gentle curve"),
}
_TECHNIQUE = (
    "this is a well centred erect film",
    "the film was taken in good inspiration",
    "the patient is a little rotated on this film",
)
_NOTHING_ACUTE = {
    "structured": "negative for acute intrathoracic process",
    "narrative": "no active disease is shown in the chest",
}


def sample_sources() -> dict[str, str]:
    return {style: str(_FOLDER / f"synthetic-{style}.jsonl") for style in SAMPLE_SIZES}


def sample_reports(style: str, count: int, seed: int = SAMPLE_SEED) -> list[Report]:
    """Reports in the style "structured" or "narrative". A greater count only adds to the end."""
    rng = random.Random(f"{style} {seed}")
    prefix = f"synthetic-{style[0]}{seed}"
    reports, patient = [], 0
    for number in range(1, count + 1):
        patient += number == 1 or rng.random() < 0.85
        findings, background, impression = _compose(style, rng)
        reports.append(
            Report(
                f"{prefix}-{number:04}", findings, background, impression, f"{prefix}-p{patient:04}"
            )
        )
    return reports


def _compose(style: str, rng: random.Random) -> tuple[str, str, str]:
    conditions = _choose_conditions(rng)
    told = {organ: rng.choice(ways) if ways else "" for organ, ways in _NORMAL[style].items()}
    if rng.random() < 0.2:
        told["bones"] = rng.choice(_INCIDENTAL[style])
    conclusions = []
    for condition in conditions:
        wording: Wording = getattr(condition, style)
        details = _details(rng)
        told |= dict.fromkeys(condition.organs, "")
        told[condition.organs[0]] = rng.choice(wording.findings).format(**details)
        conclusions.append(wording.impression.format(**details))
    if not any(condition.acute for condition in conditions):
        conclusions.append(_NOTHING_ACUTE[style])

    reason = rng.choice(conditions[0].reasons if conditions else _ROUTINE_REASONS)
    age = rng.randint(19, 89)
    if style == "structured":
        findings = [f"{organ.upper()}: {_sentence(text)}" for organ, text in told.items() if text]
        background = f"History: {age} {rng.choice('FM')}, {reason}."
    else:
        findings = [_sentence(text) for text in (rng.choice(_TECHNIQUE), *told.values()) if text]
        background = f"Clinical details: {rng.choice(('Woman', 'Man'))} of {age} with {reason}."
    return " ".join(findings), background, " ".join(map(_sentence, conclusions))


def _choose_conditions(rng: random.Random) -> list[Condition]:
    """None for about half of the reports, else up to three that concern different organs."""
    chosen: list[Condition] = []
    for condition in rng.sample(CONDITIONS, rng.choices(range(4), weights=(46, 28, 20, 6))[0]):
        if not any(set(condition.organs) & set(other.organs) for other in chosen):
            chosen.append(condition)
    return sorted(chosen, key=CONDITIONS.index)


def _details(rng: random.Random) -> dict[str, object]:
    size, depths = rng.choice((("small", (5, 15)), ("moderate", (20, 30)), ("large", (35, 60))))
    return {
        "side": rng.choice(("left", "right")),
        "level": rng.choice(("upper", "lower")),
        "size": size,
        "mm": rng.randint(*depths),
        "degree": rng.choice(("mild", "moderate", "severe")),
        "cm": rng.randint(31, 58) / 10,
        "nodule": rng.choice((6, 7, 9, 12, 14, 16, 22)),
        "displaced": rng.choice(("displaced", "nondisplaced")),
        "rib": rng.choice(("fourth", "fifth", "sixth", "seventh", "eighth", "ninth")),
        "line": rng.choice(("PICC", "jugular catheter", "subclavian catheter")),
        "vein": rng.choice(("superior vena cava", "cavoatrial junction")),
    }


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


if __name__ == "__main__":
    for name, path in sample_sources().items():
        rows = (report_fields(report) for report in sample_reports(name, SAMPLE_SIZES[name]))
        Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
