import pytest

from radsum.inference.clinical.observations import NO_FINDING, OBSERVATIONS, binary
from radsum.inference.ranking.far import far_score, first_best

EDEMA, EFFUSION, FRACTURE, DEVICES = "Edema", "Pleural Effusion", "Fracture", "Support Devices"


def flags(*present):
    return [name in present for name in OBSERVATIONS]


@pytest.mark.parametrize(
    ("candidate", "predicted", "score"),
    [
        ([NO_FINDING], [NO_FINDING], 1),
        ([], [], 1),
        ([NO_FINDING], [], 0),
        ([NO_FINDING, DEVICES], [DEVICES], 0),
        ([NO_FINDING, DEVICES], [NO_FINDING, DEVICES], 1),
        ([NO_FINDING, DEVICES], [NO_FINDING], 0),
        ([], [EDEMA], 0),
        ([EDEMA], [], 0),
        ([EDEMA], [FRACTURE], 0),
        ([EDEMA], [EDEMA], 1),
        ([EDEMA], [EDEMA, EFFUSION], 2**-0.5),
        ([EDEMA, FRACTURE], [EDEMA, EFFUSION], 0.5),
        ([EDEMA, FRACTURE, EFFUSION], [EDEMA, EFFUSION], 2 / 6**0.5),
    ],
)
def test_far_score(candidate, predicted, score):
    assert far_score(flags(*candidate), flags(*predicted)) == pytest.approx(score)


def test_uncertain_is_present_and_blank_is_absent():
    labels = {EDEMA: "uncertain", EFFUSION: "positive", FRACTURE: "negative"}
    assert list(binary(labels)) == flags(EDEMA, EFFUSION)


@pytest.mark.parametrize(("scores", "index"), [([0, 0, 0], 0), ([0.5, 1, 1], 1), ([0, 0, 0.1], 2)])
def test_ties_keep_beam_order(scores, index):
    assert first_best(scores) == index
