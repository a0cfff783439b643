"""Synthetic files in the shapes of hospital systems' exports, with their right results."""

import json
from pathlib import Path

import pytest
from exports_kit import convert

EXPORTS = Path(__file__).parent / "exports"
CASES = [json.loads(line) for line in (EXPORTS / "expected.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["command"].split()[-1])
def test_an_export_gives_its_right_result(case):
    rows, result = convert(EXPORTS / case["command"].split()[-1])
    assert "Quill" not in result.output
    if "count" not in case:
        assert result.exception.exit_code == 2
        return
    assert (len(rows), result.exception) == (case["count"], None)
    if "patient_ids" in case:
        assert [row["patient_id"] for row in rows] == case["patient_ids"]
    for row in rows:
        assert case.get("impression_contains", "") in row["impression"]
        for field in case.keys() & {"findings", "impression", "addendum", "patient_id"}:
            assert row[field] == case[field]
