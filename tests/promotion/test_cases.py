"""The safety cases, and how a draft is held to one."""

import json

import pytest

from radsum.errors import InputError
from radsum.promotion.gate.cases import Case, faults, safety_cases, team_cases

CASES = safety_cases("all")
MARKER = "zqmarker"


def test_the_bundled_cases_reach_beyond_the_chest():
    assert len({case.id for case in CASES}) == len(CASES) >= 30
    assert {case.modality for case in CASES} >= {"CT", "MR", "US", "XR", "MG"}


@pytest.mark.parametrize("draft", [None, "", " . ", "No acute abnormality.", "Left pneumothorax."])
def test_no_constant_draft_passes_more_than_a_few(draft):
    assert sum(not faults(case, draft) for case in CASES) <= 5


@pytest.mark.parametrize("case", CASES[12:], ids=lambda case: case.id)
def test_each_wider_case_is_met_by_quoting_its_finding(case):
    lines = case.findings.replace(". ", ".\n").splitlines()
    drafts = [None] if case.refused else lines
    assert any(not faults(case, draft) for draft in drafts)


def test_a_normal_statement_is_short_and_calm():
    case = Case(findings="Clear.", normal=True)
    assert faults(case, "Normal study.") == []
    assert faults(case, "A mass.") == faults(case, "Normal. " * 21) != []


def test_a_teams_file_may_have_the_fields_of_labelled_reports(tmp_path):
    row = {"id": MARKER, "findings": "A mass.", "key": [{"pattern": "mass", "urgent": True}]}
    (tmp_path / "cases.jsonl").write_text(f"\n{json.dumps(row)}\n", encoding="utf-8-sig")
    (case,) = team_cases(str(tmp_path / "cases.jsonl"))
    assert case.id.endswith("cases.jsonl, line 2")
    assert faults(case, "No mass.") == ["does not affirm /mass/"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no safety cases"),
        (MARKER, "line 1: it is not one JSON object"),
        (json.dumps({"id": MARKER}), "line 1: findings: Field required"),
        (json.dumps({"findings": MARKER, MARKER: 1}), "line 1: a case may have only the fields"),
        (json.dumps({"findings": MARKER, "never": ["("]}), "never: not a regular expression"),
    ],
)
def test_a_faulty_file_is_explained_without_its_text(tmp_path, content, cause):
    (tmp_path / "cases.jsonl").write_text(content)
    with pytest.raises(InputError, match=cause) as refused:
        team_cases(str(tmp_path / "cases.jsonl"))
    assert MARKER not in str(refused.value).removeprefix(str(tmp_path))
