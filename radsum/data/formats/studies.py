"""A study's modality and body part, where its codes or its name plainly say."""

import re

from ..settings import Column

# DICOM's codes, each with HL7's own for it and with the words of a study's name.
_MODALITIES = {
    "PT": r"PET\b",
    "MG": r"(?i:mammo)",
    "CT": r"(?:CTA?|HRCT)\b|(?i:computed tomog|cat scan)",
    "MR": r"(?:MR[IA]?|MRCP|NMR)\b|(?i:magnetic resonance)",
    "US": r"[CORV]?US\b|(?i:ultraso|sonogra|doppler)",
    "NM": r"NMS?\b|(?i:scintigra|nuclear med)",
    "XA": r"XA\b",
    "RF": r"RF\b|(?i:fluorosc)",
    "XR": r"(?:C?XR|CR|DX|RX)\b|(?i:x-?ray|radiograph)",
}
_BODY_PARTS = {
    "head": "head|brain|skull",
    "neck": "neck|thyroid",
    "chest": "chest|thorax|cxr|lungs?",
    "breast": "breasts?",
    "abdomen": "abdomen|abdominal|abd|liver",
    "pelvis": "pelvis|pelvic",
    "cervical spine": "(?:cervical|c)[ -]?spine|spine cervical",
    "thoracic spine": "(?:thoracic|t)[ -]?spine|spine thoracic",
    "lumbar spine": "(?:lumbar|l)[ -]?spine|spine lumbar",
    **{
        part: f"{part}s?" for part in ("shoulder", "elbow", "wrist", "hand", "hip", "knee", "ankle")
    },
    "foot": "foot|feet",
}
_MODALITY = {code: re.compile(rf"\b(?:{said})") for code, said in _MODALITIES.items()}
_BODY_PART = {part: re.compile(rf"\b(?:{said})\b", re.I) for part, said in _BODY_PARTS.items()}


def study_cells(*descriptions: object) -> dict[Column, object]:
    """Each is taken from the first description that has it."""
    texts = [each.replace("_", " ")[:300] for each in descriptions if isinstance(each, str)]
    modalities = (code for text in texts for code, said in _MODALITY.items() if said.search(text))
    parts = (",".join(p for p, said in _BODY_PART.items() if said.search(text)) for text in texts)
    return {"modality": next(modalities, ""), "body_part": next(filter(None, parts), "")}
