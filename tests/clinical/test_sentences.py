import random

import pytest

from radsum.inference.clinical.sentences import split_sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (
            "A 1.5 cm nodule. Fracture of T12. No mass",
            ["A 1.5 cm nodule.", "Fracture of T12.", "No mass"],
        ),
        ("1. Edema. 2. Small effusion. .", ["Edema.", "Small effusion."]),
        ("Scar vs. atelectasis, e.g. at the base.", ["Scar vs. atelectasis, e.g. at the base."]),
        ("No effusion.Heart is large.", ["No effusion.", "Heart is large."]),
        ("- no edema\n- left effusion", ["no edema", "left effusion"]),
        ("No effusion or\n pneumothorax.", ["No effusion or\n pneumothorax."]),
        ("LUNGS: Clear\nHEART: Large", ["LUNGS: Clear", "HEART: Large"]),
        ("no edema . a 3.5 cm mass .", ["no edema .", "a 3.5 cm mass ."]),
        (" . \n", []),
    ],
)
def test_sentences(text, sentences):
    assert [text[start:end] for start, end in split_sentences(text)] == sentences


def test_every_letter_is_in_exactly_one_sentence():
    pieces = [
        "mass",
        "No",
        "The x",
        "1.",
        "2.5",
        "cm",
        ".",
        "\n",
        "\n\n",
        " ",
        " ",
        ":",
        "-",
        "vs.",
        "é",
    ]
    chooser = random.Random(0)
    for _ in range(500):
        text = "".join(chooser.choices(pieces, k=20))
        kept = "".join(text[start:end] for start, end in split_sentences(text))
        assert list(filter(str.isalpha, kept)) == list(filter(str.isalpha, text))
