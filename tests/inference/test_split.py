import random

import pytest

from radsum.cleaning import clean_text
from radsum.inference.split import split_findings


def split(findings):
    return [each.with_heading for each in split_findings(clean_text(findings))]


@pytest.mark.parametrize(
    ("findings", "sentences"),
    [
        (
            "LIVER\nLesions in both lobes.\nSPLEEN\nNormal.",
            ["Liver: Lesions in both lobes.", "Spleen: Normal."],
        ),
        (
            "KIDNEYS: Right: Normal. Left: Stone. BOWEL: Intact.",
            ["Kidneys, right: Normal.", "Kidneys, left: Stone.", "Bowel: Intact."],
        ),
        (
            "RIGHT KNEE:\nMenisci: Torn.\nLEFT KNEE:\nMenisci: Intact.",
            ["Right knee, Menisci: Torn.", "Left knee, Menisci: Intact."],
        ),
        (
            "L4-L5: Bulge. Stenosis.\nThe conus is normal.",
            ["L4-L5: Bulge.", "L4-L5: Stenosis.", "The conus is normal."],
        ),
        (
            "Pneumothorax: none.\nStomach in chest\nNo rib fracture.",
            ["Pneumothorax: none.", "Stomach in chest", "No rib fracture."],
        ),
        (
            "A mass. It measures 3 cm. It is possible that a rib is eroded.",
            ["A mass. It measures 3 cm.", "It is possible that a rib is eroded."],
        ),
        ("[ ] Gallstones\n[x] Wall thickening", ["Gallstones: no", "Wall thickening"]),
        ("Cavity ..... nil\nEffusion ..... small", ["Cavity: nil", "Effusion: small"]),
        ("Vessel | Stenosis\nLAD | 90%\nRCA | 0%", ["LAD: Stenosis: 90%", "RCA: Stenosis: 0%"]),
        ("NODULES\nNone.\nEFFUSION\nSmall, left.", ["NODULES: None.", "EFFUSION", "Small, left."]),
        (
            "No evidence of:\n- abscess\n- perforation\nLeft renal mass.",
            ["No abscess or perforation.", "Left renal mass."],
        ),
    ],
)
def test_each_sentence_gets_its_own_headings(findings, sentences):
    assert split(findings) == sentences


def test_no_layout_loses_a_finding():
    pieces = ["LIVER", "Left:", "L4-L5:", "Normal.", "\n", "\n", "|", "[ ]", "- ", "It is", "1."]
    pieces += ["No evidence of:", ".....", "None.", "ADDENDUM:", "Technique:"]
    chooser = random.Random(0)
    for _ in range(2000):
        words = chooser.choices(pieces, k=chooser.randint(0, 10))
        words.insert(chooser.randint(0, len(words)), "pneumothorax")
        assert "pneumothorax" in " ".join(split(" ".join(words))), words
