import pytest

from radsum.inference.text.cleanup import clean, is_numbered


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("1. Small effusion. 2. No edema.", "Small effusion. No edema."),
        ("1) Small effusion.2.No edema. .", "Small effusion.No edema."),
        ("____ right nodule, ____.", "right nodule."),
        ("Stable since [** 2020-1-1 **] and XXXX.", "Stable since and."),
        ("1. 1.5 cm nodule. 2. 3 mm stone.", "1.5 cm nodule. 3 mm stone."),
    ],
)
def test_numbers_and_blanks_go(text, cleaned):
    assert clean(text) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "1.5 cm nodule.",
        "Mass. 2.5 cm node.",
        "Fracture of T12. No edema.",
        "Anterolisthesis, grade 1. No fracture.",
        "Fractured ribs 4, 5. No edema.",
        "Nodule of .5 cm.",
        "Fractured ribs: 4. No edema.",
        "BI-RADS category: 4.",
    ],
)
def test_measures_and_levels_survive(text):
    assert clean(text) == text
    assert not is_numbered(text)
