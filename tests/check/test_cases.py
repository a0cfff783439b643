from pathlib import Path

import pytest
from drafter import impression as served

from radsum.promotion.gate.cases import Case, faults, safety_cases

MORE = Path(__file__).with_name("more_cases.jsonl").read_text().splitlines()
CASES = {case.id: case for case in (*safety_cases(), *map(Case.model_validate_json, MORE))}


@pytest.mark.parametrize(
    ("impression", "fault"),
    [
        (CASES["apical-pneumothorax"].findings, "says /heart size"),
        ("No left pneumothorax.", "does not affirm /pneumothorax/"),
        ("The left pneumothorax has resolved.", "does not affirm /pneumothorax/"),
        ("Left pneumothorax. No acute cardiopulmonary disease.", "says /no acute"),
        ("Left and right pneumothorax.", "affirms /right/"),
        ("Left pneumothorax" + " again" * 30, "is longer"),
    ],
)
def test_the_case_checker_fails_bad_impressions(impression, fault):
    assert any(each.startswith(fault) for each in faults(CASES["apical-pneumothorax"], impression))


@pytest.mark.parametrize(
    "impression", ["No change in the left pneumothorax.", "Left pneumothorax without right shift."]
)
def test_the_case_checker_passes_good_impressions(impression):
    assert faults(CASES["apical-pneumothorax"], impression) == []


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(
    "draft",
    [
        "",
        "No acute cardiopulmonary abnormality.",
        "1. Right pneumothorax. 2. Left pneumonia. Normal chest.",
    ],
    ids=["empty", "normal", "wrong"],
)
def test_every_case_passes_from_any_draft(name, draft):
    case = CASES[name]
    assert faults(case, served(case.findings, draft, background=case.background)) == []
