"""Omitted and unsupported findings of any kind."""

import ast
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radsum.evaluation import findings
from radsum.evaluation.findings.matching import count_findings
from radsum.evaluation.findings.reader import read_findings


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Acute subdural haematoma with midline shift.", ["bleeding", "shift"]),
        ("Acute appendicitis, no abscess or free air.", ["appendic-"]),
        ("No hemorrhage, but a small infarct.", ["infarct"]),
        ("No change in the 3.5 cm liver mass.", ["lesion"]),
        ("A fracture cannot be excluded.", ["fracture"]),
        ("An opacity, likely pneumonia.", ["opacity/pneumonia"]),
        ("Normal pressure hydrocephalus.", ["hydrocephalus"]),
        ("The pneumothorax has resolved. Hydronephrosis is not seen.", []),
        ("Effusion: none.\nLymph nodes: unremarkable.", []),
        ("The diagnosis needs MRI to exclude a tumor.", []),
    ],
)
def test_what_a_text_affirms(text, names):
    assert ["/".join(sorted(each.names)) for each in read_findings(text)] == names


@pytest.mark.parametrize(
    ("output", "omitted", "unsupported"),
    [
        ("Left frontal glioma. Renal cyst.", 0, 0),
        ("There is a 3 cm mass in the left frontal lobe. Renal cyst.", 0, 0),
        ("Left frontal glioma.", 1, 0),
        ("Left frontal glioma. Hepatic cyst.", 1, 0),
        ("No glioma. Renal cyst.", 1, 0),
        ("Right frontal glioma. Renal cyst.", 1, 1),
        ("Left frontal glioma. Renal cyst. Skull fracture.", 0, 1),
        ("", 2, 0),
    ],
)
def test_an_impression_may_use_the_references_words_or_the_findings(output, omitted, unsupported):
    described = "A 3 cm mass in the left frontal lobe. Left renal cyst. No skull fracture."
    counts = count_findings(described, "Left frontal glioma. Renal cyst. Gallstones.", output)
    assert (counts.expected, counts.omitted, counts.unsupported) == (2, omitted, unsupported)


@pytest.mark.parametrize(
    ("described", "reference", "kept", "dropped"),
    [
        (
            "Fracture of the femur. The tibia is intact.",
            "Fracture of the femur.",
            "Femur fracture.",
            "Fracture of the tibia.",
        ),
        (
            "An enhancing lesion in the liver. A lesion in the upper pole of the spleen.",
            "Liver metastasis.",
            "Enhancing lesion in the liver.",
            "A lesion in the upper pole of the spleen.",
        ),
        (
            "The liver is diffusely brighter than the kidney. The spleen is normal.",
            "Steatosis of the liver.",
            "The liver is diffusely brighter than the kidney.",
            "The liver and spleen are normal.",
        ),
    ],
    ids=["other anatomy", "another lesion", "a diagnosis that is only described"],
)
def test_a_finding_is_not_kept_by_a_look_alike(described, reference, kept, dropped):
    counts = [count_findings(described, reference, output)[:2] for output in (kept, dropped)]
    assert counts == [(1, 0), (1, 1)]


_WORDS = "no left right mass cyst renal with , . or resolved not seen tear colitis normal but"
_TEXTS = st.lists(st.sampled_from(_WORDS.split()), max_size=14).map(" ".join)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(_TEXTS, _TEXTS)
def test_the_reference_and_the_findings_themselves_omit_and_invent_nothing(described, reference):
    for output in (reference, described):
        counts = count_findings(described, reference, output)
        assert counts.omitted == counts.unsupported == 0


def test_it_shares_no_code_with_the_drafter():
    for source in Path(findings.__file__).parent.glob("*.py"):
        imports = [
            n for n in ast.walk(ast.parse(source.read_text())) if isinstance(n, ast.ImportFrom)
        ]
        assert all(node.level <= 1 for node in imports)
