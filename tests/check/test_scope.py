"""Synthetic, model-labelled sentences that test how far a denial or a "normal" reaches.

In scope.tsv each has the patterns that its required quotes must match, or "-" if it has none.
"""

import re
from pathlib import Path

import pytest

from radsum.ensemble.check.checker import Checker
from radsum.ensemble.check.profile import Profile

ROWS = [line.split("\t") for line in Path(__file__).with_name("scope.tsv").read_text().splitlines()]


def required(sentence):
    reading = Checker(Profile()).read(f"The soft tissues are normal. {sentence}")
    return " ".join(statement.text for statement in reading.required)


@pytest.mark.parametrize(("sentence", "patterns"), [row for row in ROWS if row[1] != "-"])
def test_a_finding_is_required(sentence, patterns):
    for pattern in patterns.split(";"):
        assert re.search(pattern, required(sentence), re.I)


@pytest.mark.parametrize("sentence", [sentence for sentence, patterns in ROWS if patterns == "-"])
def test_nothing_is_required(sentence):
    assert required(sentence) == ""
