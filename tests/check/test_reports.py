"""Synthetic, model-labelled whole reports, each with a wrong draft and what must be served."""

import json
from pathlib import Path

import pytest

from radsum.inference.check.checker import Checker
from radsum.inference.check.profile import Profile

ROWS = list(map(json.loads, Path(__file__).with_name("reports.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("row", ROWS, ids=range(1, len(ROWS) + 1))
def test_a_wrong_draft_is_put_right(row):
    assert Checker(Profile()).read(row["findings"]).repair(row["draft"]).text == row["served"]


@pytest.mark.parametrize(
    ("findings", "served"),
    [
        ("There is a 10 ____ nodule in the left apex.", "10 […] nodule in the left apex."),
        ("Mass in the left ____, ____ pneumonia.", "Mass in the left […], possibly pneumonia."),
        ("Left opacity ____ represent pneumonia.", "Left opacity may represent pneumonia."),
        ("There is a ____ mass in the left lung.", "Mass in the left lung."),
    ],
)
def test_a_quote_shows_where_a_blank_took_a_noun_or_a_hedge(findings, served):
    assert Checker(Profile()).read(findings).repair("").text == served


def test_habits_learned_on_chest_films_excuse_nothing_acute_elsewhere():
    findings = "The liver has a mass. The bladder is dilated. The spleen is normal."
    terse = Profile(weights={"finding: dilation": -9})
    assert "dilated" in Checker(terse).read(findings).repair("").text
    terse = terse.model_copy(update={"knows_beyond_chest": True})
    assert "dilated" not in Checker(terse).read(findings).repair("").text
