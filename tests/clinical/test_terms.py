import random
import re

import pytest

from radsum.inference.clinical import lexicon
from radsum.inference.clinical.terms import terms


def meanings(text):
    return [term[:2] for term in terms(text)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("hepatic haemorrhages", "Liver hemorrhage"),
        ("oesophageal tumours", "esophagus tumor"),
        ("perisplenic oedema", "spleen edema"),
        ("intra-abdominal", "abdomen"),
        ("not visualised", "not visualized"),
        ("1.4 cm", "14 mm"),
        ("1,4cm", "14 millimetres"),
        ("2 x 3 cm", "2 cm x 30 mm"),
        ("L4-5", "L4/L5"),
        ("fifth", "5th"),
        ("RUL", "right upper lobe"),
        ("____ represents", "likely represents"),
    ],
)
def test_synonyms_are_equal(one, other):
    assert sorted(meanings(one)) == sorted(meanings(other))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("L5-S1", [("level", "L5"), ("level", "S1")]),
        ("Bibasilar", [("side", "bilateral"), ("zone", "base")]),
        ("no significant change", [("change", "stable")]),
        ("mastoiditis", [("finding", "mastoiditis")]),
        ("nonaneurysmal", [("quality", "nonaneurysmal")]),
        ("Widgets XXXX", [("unknown", "widget"), ("blank", "")]),
    ],
)
def test_meanings(text, expected):
    assert meanings(text) == expected


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ("T2 hyperintense on T1/T2 and at T2-weighted imaging", []),
        ("Fracture at T2", ["T2"]),
        ("T1 vertebral body", ["T1"]),
        ("C7-T1, T2-3 and T12", ["C7", "T1", "T2", "T3", "T12"]),
    ],
)
def test_a_weighting_is_no_level(text, levels):
    assert [term.value for term in terms(text) if term.kind == "level"] == levels


def test_terms_cover_every_word_in_order():
    pieces = [" ".join(phrase) for phrase in lexicon.PHRASES]
    pieces += ["é", "3,5", "2x3cm", "T1", "L4-5", "__", "(-)", "-", ":", "?", "isn't", "İ"] * 300
    generator = random.Random(0)
    for _ in range(300):
        text = generator.choice([" ", ""]).join(generator.choices(pieces, k=8))
        found = terms(text)
        covered = {at for term in found for at in range(term.start, term.end)}
        assert {match.start() for match in re.finditer(r"[^\W_]", text)} <= covered
        assert [term.start for term in found] == sorted(term.start for term in found)


def test_the_tables_refer_only_to_what_they_define():
    tiers = {"serious", "acute", "chronic", "incidental", "device"}
    values = {value for each in lexicon.PHRASES.values() for _, value in each}
    for record in lexicon.FINDINGS.values():
        assert record["tier"] in tiers
        assert record["organ"] in {"", *lexicon.REGIONS}
    for word, beside in lexicon.COMPOUNDS.items():
        assert word in values or word in lexicon.FINDINGS
        assert set(beside) <= set(lexicon.REGIONS)
        assert set(beside.values()) <= {"", *lexicon.FINDINGS}
