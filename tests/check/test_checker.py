"""All reports here are synthetic."""

import random
import time

import pytest

from radsum.inference.check.checker import Checker
from radsum.inference.check.profile import Profile, learn_profile
from radsum.inference.clinical.words import words
from radsum.report import Report

NORMAL = "No acute cardiopulmonary abnormality."
TWO_SIDES = "Moderate left pleural effusion. There is consolidation in the right upper lobe."
BOTH_QUOTED = "Moderate left pleural effusion. Consolidation in the right upper lobe."
BIG_HEART = "The heart is mildly enlarged. The lungs are clear."


def repair(findings, draft=NORMAL, profile=None):
    return Checker(profile or Profile()).read(findings, "").repair(draft)


QUOTES = [
    (
        "Heart size is normal, but there is a 2 cm cavity in the right apex.",
        "2 cm cavity in the right apex.",
    ),
    ("The lungs are clear except for a 9 mm nodule in the lingula.", "9 mm nodule in the lingula."),
    ("The right lung is clear except for a small pneumothorax.", "Right lung: Small pneumothorax."),
    (
        "The pancreas is normal apart from a 2 cm lesion in the head.",
        "Pancreas: 2 cm lesion in the head.",
    ),
    (
        "Right kidney: Normal size. 6 mm obstructing stone.\nLeft kidney: Normal.",
        "Right kidney: 6 mm obstructing stone.",
    ),
    (
        "- no pneumothorax\n- right lower lobe consolidation\n- heart normal",
        "Right lower lobe consolidation.",
    ),
    ("THERE IS A NEW FRACTURE OF T12. NO EFFUSION", "New fracture of T12."),
    (
        "The left pneumothorax is no longer seen. There is a new right effusion.",
        "New right effusion.",
    ),
    ("There is no hemorrhage within the 3 cm left frontal mass.", "3 cm left frontal mass."),
    ("Follow-up radiograph shows a large right pneumothorax.", "Large right pneumothorax."),
    ("There may be a left pneumothorax. Heart normal.", "Possible left pneumothorax."),
    (
        "There is an opacity in the left lung. This measures 3 cm.",
        "Opacity in the left lung. This measures 3 cm.",
    ),
    ("The ascending aorta measures 6.2 cm. Lungs are clear.", "Ascending aorta measures 6.2 cm."),
    ("The stomach lies in the left chest. Heart normal.", "Stomach lies in the left chest."),
    (
        "The feeding tube ends in the right lower lobe.",
        "Feeding tube ends in the right lower lobe.",
    ),
    (
        "There is a quibbled frobnix at the left base. Heart normal.",
        "Quibbled frobnix at the left base.",
    ),
    ("Osteoarthritis of the left knee. No fracture.", "Osteoarthritis of the left knee."),
]
WHOLE = [
    "Nasogastric tube passes into the right main bronchus, and must be removed.",
    "It is not possible to exclude a small right pneumothorax.",
    "Pneumonia should be considered in the right lower lobe.",
    "Large left effusion shifts the mediastinum to the right.",
    "No change in the large left pneumothorax.",
    "A small right pneumothorax is not excluded.",
    "The right basilar pneumonia has partially resolved.",
    "The left testis is enlarged with absent flow.",
    "Small bowel does not enhance.",
    "The right internal carotid artery is not opacified.",
    "No fetal cardiac activity is detected.",
    "Right upper lobe nodule, not seen on the prior study, measures 11 mm.",
]


@pytest.mark.parametrize(("findings", "quote"), QUOTES + [(text, text) for text in WHOLE])
def test_a_missed_finding_is_quoted_and_the_normal_statement_goes(findings, quote):
    assert repair(findings).text == quote


@pytest.mark.parametrize(
    ("findings", "impression"),
    [
        ("Mild degenerative change of the spine. Calcified granuloma. Lungs clear.", NORMAL),
        ("Interval removal of the left chest tube with no residual pneumothorax.", NORMAL),
        ("There was a left pneumothorax. This has resolved.", NORMAL),
        ("History of lymphoma. The lungs are clear.", NORMAL),
        (
            "No intracranial hemorrhage or midline shift. The ventricles are normal.",
            "No acute abnormality.",
        ),
        ("The liver is normal. The common bile duct measures 4 mm.", "No acute abnormality."),
        ("", ""),
    ],
)
def test_a_normal_report_gets_a_statement_that_fits_it(findings, impression):
    assert repair(findings).text == repair(findings, "").text == impression


@pytest.mark.parametrize(
    ("findings", "draft", "impression"),
    [
        (TWO_SIDES, "Moderate right pleural effusion. Left upper lobe consolidation.", BOTH_QUOTED),
        (TWO_SIDES, "No pleural effusion. Clear lungs. Normal chest.", BOTH_QUOTED),
        (
            TWO_SIDES,
            "Right lower lobe pneumonia. Discussed with Dr. Vane at 555-0100.",
            BOTH_QUOTED,
        ),
        (
            "Possible small right effusion.",
            "Small right effusion.",
            "Possible small right effusion.",
        ),
        ("A 14 mm left lung nodule.", "4 cm left lung nodule.", "14 mm left lung nodule."),
        ("A 14 mm left lung nodule.", "Left lung nodule, 1.4 cm.", "Left lung nodule, 1.4 cm."),
        ("Fracture of L1.", "Fracture of L2.", "Fracture of L1."),
        ("Mass in the left kidney.", "Left liver mass.", "Mass in the left kidney."),
        (BIG_HEART, "Stable severe cardiomegaly.", "Cardiomegaly."),
        (BIG_HEART, "Cardiomegaly and pacemaker.", "Cardiomegaly."),
        (
            BIG_HEART,
            "Heart size normal. Clear lungs.",
            "The heart is mildly enlarged. Clear lungs.",
        ),
        (
            BIG_HEART,
            "Mild cardiomegaly without acute disease.",
            "Mild cardiomegaly without acute disease.",
        ),
        (
            "Lungs clear.",
            "1. No acute cardiac, pulmonary or pleural disease. .",
            "No acute cardiac, pulmonary or pleural disease.",
        ),
        ("Lungs clear.", "No change. No pneumonia, Mr Vane.", "No pneumonia."),
    ],
)
def test_a_draft_keeps_only_what_the_findings_support(findings, draft, impression):
    assert repair(findings, draft).text == impression


def test_evidence_points_at_the_findings_behind_each_sentence():
    repaired = repair(TWO_SIDES, "Moderate left effusion. Normal chest.")
    evidence = {s.origin: [TWO_SIDES[a:b] for a, b in s.spans] for s in repaired.statements}
    assert evidence == {
        "generated": ["Moderate left pleural effusion."],
        "quoted": ["There is consolidation in the right upper lobe"],
    }
    assert (repaired.added, repaired.dropped) == (1, 1)


def test_the_profile_learns_what_is_incidental_but_never_what_is_serious():
    findings = "The heart is normal. Hiatal hernia. Left pneumothorax."
    reports = [Report(str(n), findings, impression=NORMAL) for n in range(30)]
    reports += [
        Report(f"r{n}", "Vane anomaly.", impression=NORMAL, patient_id="one") for n in range(9)
    ]
    profile = learn_profile(reports)
    assert "hernia" in repair("Lungs clear. Hiatal hernia.").text
    assert repair("Lungs clear. Hiatal hernia.", profile=profile).text == NORMAL
    assert "hernia" in repair("Lungs clear. Large hiatal hernia.", profile=profile).text
    assert repair(findings, profile=profile).text == "Left pneumothorax."
    assert "vane" not in profile.model_dump_json().lower()


def test_no_habit_hides_what_may_be_acute_on_one_side():
    terse = Profile(weights={"finding: abnormal": -9})
    findings = "Heart normal. The right hilum is abnormal."
    assert repair(findings, profile=terse).text == "The right hilum is abnormal."


def test_no_draft_can_drop_the_finding_or_add_another():
    vocabulary = [
        "no",
        "not",
        "acute",
        "left",
        "right",
        "large",
        "mild",
        "new",
        "stable",
        "pneumothorax",
        "mass",
        "edema",
        "normal",
        "lungs",
        "clear",
        "is",
        "the",
        "of",
        "and",
        "or",
        "with",
        "without",
        "possible",
        "resolved",
        "3",
        "cm",
        "T12",
        "Vane",
        ",",
        ",",
        ".",
        ".",
        ";",
        ":",
        "(",
        "____",
        "1.",
        "may",
        "be",
        "seen",
    ]
    reading = Checker(Profile()).read("Heart is normal. Small left pneumothorax.", "")
    chooser = random.Random(0)
    for _ in range(1500):
        draft = " ".join(chooser.choices(vocabulary, k=chooser.randint(1, 12)))
        text = reading.repair(draft).text
        assert {"left", "pneumothorax"} <= set(words(text)), draft
        assert not {"right", "vane", "t12", "cm"} & set(words(text)), draft
        assert "_" not in text


def test_any_findings_can_be_read():
    vocabulary = " ".join(text for text, _ in QUOTES + [(t, t) for t in WHOLE]).split()
    vocabulary += ["?", "(", ":", "\n", "____", "5%", "İ", "or", "not", "without", "is"] * 5
    chooser = random.Random(1)
    for _ in range(1500):
        findings = " ".join(chooser.choices(vocabulary, k=chooser.randint(1, 20)))
        for statement in repair(findings, findings).statements:
            assert statement.text.endswith("."), findings
            assert all(0 <= start < end <= len(findings) for start, end in statement.spans)


@pytest.mark.parametrize("filler", ["The trachea is midline. ", "no edema or ", "scar and ", "x "])
def test_the_end_of_a_long_report_counts_and_time_stays_linear(filler):
    started = time.process_time()
    text = repair(filler * 3000 + ". There is a 14 mm nodule in the left lung.").text
    assert "14 mm nodule in the left lung." in text
    assert time.process_time() - started < 3
