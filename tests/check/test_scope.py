"""Synthetic, model-labelled sentences that test how far a denial or a "normal" reaches.

In scope.tsv each has the patterns that its required quotes must match, or "-" if it has none.
"""

import re
from pathlib import Path

import pytest
from drafter import draft, impression

ROWS = [line.split("\t") for line in Path(__file__).with_name("scope.tsv").read_text().splitlines()]
FINDINGS = [row for row in ROWS if row[1] != "-"]


def required(sentence):
    evidence = draft(f"The soft tissues are normal. {sentence}")["evidence"]
    return " ".join(each["sentence"] for each in evidence if each["origin"] == "quoted")


@pytest.mark.parametrize(("sentence", "patterns"), FINDINGS, ids=[row[0] for row in FINDINGS])
def test_a_finding_is_required(sentence, patterns):
    for pattern in patterns.split(";"):
        assert re.search(pattern, required(sentence), re.I)


@pytest.mark.parametrize("sentence", [sentence for sentence, patterns in ROWS if patterns == "-"])
def test_nothing_is_required(sentence):
    assert required(sentence) == ""


@pytest.mark.parametrize(
    ("findings", "candidate", "served"),
    [
        (
            "Right basal atelectasis or infiltrate.",
            "No acute cardiopulmonary abnormality.",
            "Right basal atelectasis or infiltrate.",
        ),
        (
            "Blunted left costophrenic angle, which may represent an effusion.",
            "This may represent an effusion.",
            "Blunted left costophrenic angle, which may represent an effusion.",
        ),
        (
            "No pneumothorax on the right; small one on the left.",
            "Small right pneumothorax.",
            "No pneumothorax on the right; small one on the left.",
        ),
        (
            "On a previous scan (____), the right upper lobe was consolidated.",
            "Right upper lobe consolidation.",
            "On a previous scan ([…]), the right upper lobe was consolidated.",
        ),
        ("A left effusion is noted and has grown.", "", "A left effusion is noted and has grown."),
        ("The exam shows the mass to be larger.", "", "The exam shows the mass to be larger."),
        ("In the left lung there is a mass.", "Mass.", "In the left lung there is a mass."),
    ],
)
def test_a_draft_keeps_no_false_comfort_and_loses_no_place(findings, candidate, served):
    assert impression(findings, candidate) == served
