"""Synthetic, model-labelled whole reports, each with a wrong draft and what must be served."""

import json
from pathlib import Path

import pytest
from drafter import impression

from radsum.inference.clinical.words import words

ROWS = list(map(json.loads, Path(__file__).with_name("reports.jsonl").read_text().splitlines()))
GRAMMAR = set(words("there is are was a an the of in on at and with has have been seen noted to"))


@pytest.mark.parametrize("row", ROWS, ids=range(1, len(ROWS) + 1))
def test_a_wrong_draft_is_put_right(row):
    """It has the findings' words that the right answer has, and none that only the draft has."""
    served = set(words(impression(row["findings"], row["draft"])))
    findings, wrong, right = (set(words(row[name])) for name in ("findings", "draft", "served"))
    assert right & findings - GRAMMAR <= served
    assert not served & wrong - right - findings - GRAMMAR


@pytest.mark.parametrize(
    ("findings", "served"),
    [
        ("There is a 10 ____ nodule in the left apex.", "10 […] nodule in the left apex."),
        ("Mass in the left ____, ____ pneumonia.", "Mass in the left […], possibly pneumonia."),
        ("Left opacity ____ represents pneumonia.", "Left opacity possibly represents pneumonia."),
        ("There is a ____ ____ mass in the left lung.", "[…] mass in the left lung."),
    ],
)
def test_a_quote_shows_where_a_blank_took_a_word_or_a_hedge(findings, served):
    assert impression(findings) == served
