import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from radsum.evaluation.metrics.rouge import overlaps, rouge

SCORER = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)
WORDS = ["no", "No", "effusion", "effusions.", "has", "ha", "1.5", "x-ray", "____", "é", "İ", "\n"]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=6), max_size=90).map(" ".join)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(TEXTS, TEXTS)
def test_every_value_equals_rouge_scores(reference, output):
    expected = tuple(tuple(score) for score in SCORER.score(reference, output).values())
    assert overlaps(reference, output) == expected


@pytest.mark.parametrize(
    ("reference", "output", "expected"),
    [
        ("Small effusions.", "small effusion", (1, 1, 1)),
        ("left lung mass", "mass left lung", (1, 1 / 2, 2 / 3)),
        ("Normal.", "Normal.", (1, 0, 1)),
        ("Normal chest.", "", (0, 0, 0)),
    ],
)
def test_known_values(reference, output, expected):
    assert rouge(reference, output) == pytest.approx(expected)
