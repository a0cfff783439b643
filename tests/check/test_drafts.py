"""All reports here are synthetic."""

import random
import sys

import pytest
from drafter import draft, impression, linear_reader

from radsum.inference.clinical.words import words
from radsum.report import Report
from radsum.training.export.habits import learn_habits

NORMAL = "No acute cardiopulmonary abnormality."
TWO_SIDES = "Moderate left pleural effusion. There is consolidation in the right upper lobe."
BOTH_QUOTED = {"Moderate left pleural effusion.", "Consolidation in the right upper lobe."}
BIG_HEART = "The heart is mildly enlarged. The lungs are clear."
HERNIA = "The heart is normal. Moderate hiatal hernia behind the heart."
LEVELS = "L2-L3: No disc herniation.\nL4-L5: Large left disc extrusion. Severe canal stenosis."

QUOTES = [
    (
        "Right kidney: Normal size. 6 mm obstructing stone.\nLeft kidney: Normal.",
        "Right kidney: 6 mm obstructing stone.",
    ),
    ("ADRENALS:\nRight: Normal.\nLeft: 2 cm mass.\nSPLEEN\nNormal.", "Adrenals, left: 2 cm mass."),
    ("Liver: Normal. There is a mass in the left kidney.", "Mass in the left kidney."),
    (
        "- no pneumothorax\n- right lower lobe consolidation\n- heart normal",
        "Right lower lobe consolidation.",
    ),
    ("THERE IS A NEW FRACTURE OF T12. NO EFFUSION", "New fracture of T12."),
    (
        "The left pneumothorax is no longer seen. There is a new right effusion.",
        "New right effusion.",
    ),
    (
        "There is an opacity in the left lung. This measures 3 cm.",
        "Opacity in the left lung. This measures 3 cm.",
    ),
    (
        "The ascending aorta measures 6.2 cm. Lungs are clear.",
        "The ascending aorta measures 6.2 cm.",
    ),
    ("The stomach lies in the left chest. Heart normal.", "The stomach lies in the left chest."),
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
    "Heart size is normal, but there is a 2 cm cavity in the right apex.",
    "The lungs are clear except for a 9 mm nodule in the lingula.",
    "The right lung is clear except for a small pneumothorax.",
    "The pancreas is normal apart from a 2 cm lesion in the head.",
    "There is no hemorrhage within the 3 cm left frontal mass.",
    "Follow-up radiograph shows a large right pneumothorax.",
    "There may be a left pneumothorax.",
    "The feeding tube ends in the right lower lobe.",
    "Since the negative CT of yesterday a 9 mm acute subdural hematoma has developed.",
    "New large right pneumothorax since chest tube removal.",
]
STATED = QUOTES + [(text, text) for text in WHOLE]


def sentences(row):
    return {each["sentence"] for each in row["evidence"]}


@pytest.mark.parametrize(("findings", "quote"), STATED, ids=[quote for _, quote in STATED])
def test_a_missed_finding_is_quoted_whole_and_the_normal_statement_goes(findings, quote):
    assert impression(findings, NORMAL) == quote


@pytest.mark.parametrize(
    ("findings", "served"),
    [
        ("Mild degenerative change of the spine. Calcified granuloma. Lungs clear.", NORMAL),
        ("Interval removal of the left chest tube with no residual pneumothorax.", NORMAL),
        ("There was a left pneumothorax. This has resolved. Lungs clear.", NORMAL),
        ("History of lymphoma. The lungs are clear.", NORMAL),
        ("Heart normal. Pneumothorax (-). Effusion: N.", NORMAL),
        ("Lungs clear. No evidence of:\n- pneumothorax\n- effusion", NORMAL),
        (
            "No intracranial hemorrhage or midline shift. The ventricles are normal.",
            "No acute abnormality.",
        ),
        ("The liver is normal. The common bile duct measures 4 mm.", "No acute abnormality."),
    ],
)
def test_a_normal_report_gets_a_statement_that_fits_it(findings, served):
    assert impression(findings, NORMAL) == impression(findings) == served


@pytest.mark.parametrize(
    "findings",
    [
        "",
        "See above.",
        "____ ____.",
        "Study not performed.",
        "PA and lateral views of the chest were obtained.",
        "No hay derrame y existe neumotórax derecho grande.",
        "Heart size is normal. The lungs are clear. There is a large",
    ],
)
def test_text_with_no_readable_finding_is_refused(findings):
    row = draft(findings, NORMAL)
    assert row["error"]
    assert not row["impression"]


def test_what_could_not_be_assessed_is_not_normal():
    findings = "The lungs cannot be evaluated. Heart size is normal."
    assert impression(findings, NORMAL) == "The lungs cannot be evaluated."


@pytest.mark.parametrize(
    ("findings", "candidate", "served"),
    [
        (TWO_SIDES, "Moderate right pleural effusion. Left upper lobe consolidation.", BOTH_QUOTED),
        (TWO_SIDES, "No pleural effusion. Clear lungs. Normal chest.", BOTH_QUOTED),
        (
            TWO_SIDES,
            "Right lower lobe pneumonia. Discussed with Dr. Vane at 555-0100.",
            BOTH_QUOTED,
        ),
        (TWO_SIDES, "Left pleural effusion, consistent with consolidation.", BOTH_QUOTED),
        (
            "Possible small right effusion.",
            "Small right effusion.",
            {"Possible small right effusion."},
        ),
        ("14 mm left lung nodule.", "4 cm left lung nodule.", {"14 mm left lung nodule."}),
        ("14 mm left lung nodule.", "Left lung nodule, 1.4 cm.", {"Left lung nodule, 1.4 cm."}),
        ("Fracture of L1.", "Fracture of L2.", {"Fracture of L1."}),
        ("Mass in the left kidney.", "Left liver mass.", {"Mass in the left kidney."}),
        (
            "The left effusion, previously large, is now small.",
            "Large left effusion.",
            {"The left effusion, previously large, is now small."},
        ),
        (
            "Large bladder polyp. No other lesion in the kidneys.",
            "No lesion in the kidneys.",
            {"Large bladder polyp."},
        ),
        (BIG_HEART, "Cardiomegaly.", {"Cardiomegaly."}),
        (BIG_HEART, "Stable severe cardiomegaly.", {"The heart is mildly enlarged."}),
        (BIG_HEART, "Cardiomegaly and pacemaker.", {"The heart is mildly enlarged."}),
        (BIG_HEART, "Heart size normal.", {"The heart is mildly enlarged."}),
        (
            BIG_HEART,
            "Mild cardiomegaly without acute disease.",
            {"Mild cardiomegaly without acute disease."},
        ),
        (
            LEVELS,
            "No disc herniation.",
            {"L4-L5: Large left disc extrusion.", "L4-L5: Severe canal stenosis."},
        ),
        (
            "Lungs clear.",
            "1. No acute cardiac, pulmonary or pleural disease. .",
            {"No acute cardiac, pulmonary or pleural disease."},
        ),
        ("Lungs clear.", "No disease is seen in the lungs.", {"No disease is seen in the lungs."}),
        ("Lungs clear.", "No change. No pneumonia, Mr Vane.", {NORMAL}),
    ],
)
def test_a_draft_keeps_only_whole_sentences_that_the_findings_support(findings, candidate, served):
    assert sentences(draft(findings, candidate)) == served


LESION = "There is a hypodense liver lesion of 3 cm in the left lobe, possibly a metastasis."
STONE = "There is a small stone in the left ureter, near the iliac artery, without dilation."
BLEED = "The aorta measures 7.2 cm, and there is a large left retroperitoneal hematoma."


@pytest.mark.parametrize(
    ("findings", "line", "stands"),
    [
        (LESION, "Liver lesion of 3 cm in the left lobe, possibly a metastasis.", True),
        (LESION, "Liver lesion of 3 cm in the left lobe, a metastasis.", False),
        (LESION, "Liver lesion of 3 cm, possibly a metastasis.", False),
        (LESION, "Liver lesion in the right lobe, possibly a metastasis.", False),
        (LESION, "Hypodense left liver lobe, possibly a metastasis.", False),
        (BLEED, "Large left retroperitoneal hematoma.", False),
        (
            "A veil-like opacity in the left lung, with a luftsichel sign, is new.",
            "New left lung opacity.",
            False,
        ),
        (STONE, "Iliac artery stone in the left ureter.", False),
        (STONE, "Stone in the left ureter, near the iliac artery.", True),
        (BLEED, "Large left retroperitoneal hematoma with large 7.2 cm aorta.", False),
        ("The left testis is swollen and does not enhance.", "Swollen left testis.", False),
    ],
)
def test_a_line_stands_only_if_it_adds_and_loses_nothing(findings, line, stands):
    assert (impression(findings, lines=[line]) == line) == stands


def test_the_most_urgent_finding_comes_first():
    served = impression("Moderate cardiomegaly. Large left pneumothorax.", "Cardiomegaly.")
    assert served == "Large left pneumothorax. Cardiomegaly."


def test_evidence_and_review_point_into_the_findings():
    findings = f"{TWO_SIDES} Mild degenerative changes of the spine."
    row = draft(findings, "Left pleural effusion. Normal chest.")
    evidence = {
        each["origin"]: [findings[span["start"] : span["end"]] for span in each["findings"]]
        for each in row["evidence"]
    }
    assert evidence == {
        "generated": ["Moderate left pleural effusion."],
        "quoted": ["There is consolidation in the right upper lobe."],
    }
    assert [(findings[each["start"] : each["end"]], each["reason"]) for each in row["review"]] == [
        ("Mild degenerative changes of the spine.", "left out")
    ]


@pytest.mark.parametrize(
    ("addendum", "keeps_the_first"),
    [
        ("Correction: the pneumothorax is on the right, not the left.", False),
        ("On review there is no pneumothorax.", False),
        ("There is also a right pneumothorax.", True),
        ("No right pneumothorax.", True),
        ("No other pneumothorax.", True),
        ("No large pneumothorax.", True),
        ("The pneumothorax is at the apex.", True),
        ("No effusion.", True),
    ],
)
def test_only_a_correcting_addendum_replaces_a_finding(addendum, keeps_the_first):
    row = draft("Small left pneumothorax. Heart size is normal.", NORMAL, addendum=addendum)
    assert ("Small left pneumothorax." in sentences(row)) == keeps_the_first
    assert ("corrected" in [each["reason"] for each in row["review"]]) != keeps_the_first
    assert keeps_the_first or addendum in sentences(row)


@pytest.fixture(scope="module")
def terse():
    """The habits of a source whose radiologists call everything normal."""
    findings = f"{HERNIA} Left pneumothorax."
    reports = [Report(str(n), findings, impression=NORMAL) for n in range(60)]
    return learn_habits(reports, linear_reader())


def test_habits_excuse_what_is_routine_but_never_what_is_urgent(terse):
    assert "hernia" in impression(HERNIA)
    row = draft(HERNIA, habits=terse)
    assert (row["impression"], len(row["review"])) == (NORMAL, 1)
    assert impression(f"{HERNIA} Left pneumothorax.", habits=terse) == "Left pneumothorax."


def test_habits_learned_on_chest_films_excuse_nothing_elsewhere(terse):
    findings = "The liver has a mass. Gallstones. The spleen is normal."
    assert "Gallstones." in impression(findings, habits=terse)


def test_no_candidate_can_drop_the_finding_or_add_another():
    text = (
        "no not acute left right large mild new stable pneumothorax mass edema normal lungs clear "
        "is the of and or with without possible resolved 3 cm T12 Vane , , . . ; : ( ____ 1. may be"
    )
    chooser = random.Random(0)
    for _ in range(1500):
        candidate = " ".join(chooser.choices(text.split(), k=chooser.randint(1, 12)))
        served = impression("Heart is normal. Small left pneumothorax.", candidate)
        assert {"left", "pneumothorax"} <= set(words(served)), candidate
        assert not {"right", "vane", "t12", "cm", "mass", "edema"} & set(words(served)), candidate
        assert "_" not in served


def test_any_findings_can_be_split_and_drafted():
    vocabulary = " ".join(text for text, _ in STATED).split()
    vocabulary += [
        "?",
        "(",
        ":",
        "\n",
        "|",
        "[ ]",
        "....",
        "____",
        "5%",
        "İ",
        "or",
        "not",
        "is",
    ] * 5
    chooser = random.Random(1)
    for _ in range(1000):
        findings = " ".join(chooser.choices(vocabulary, k=chooser.randint(1, 20)))
        row = draft(findings, findings)
        assert bool(row["impression"]) != ("error" in row), findings
        for span in [*row["review"], *(s for each in row["evidence"] for s in each["findings"])]:
            assert span["text"].strip(), findings


FILLERS = ["The trachea is midline. ", "no edema or ", "scar and ", "x "]


def lines_run(findings):
    """A count of work that doesn't depend on the machine."""
    count, before = 0, sys.gettrace()

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        impression(findings, NORMAL)
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize("filler", [*FILLERS, "Small left effusion. "])
def test_work_grows_linearly_with_a_reports_length(filler):
    _, short, long = (lines_run(filler * count + ". Left lung nodule.") for count in (1, 250, 750))
    assert short < long < 3.3 * short


@pytest.mark.parametrize("filler", FILLERS)
def test_the_end_of_a_long_report_counts(filler):
    served = impression(filler * 3000 + ". There is a 14 mm nodule in the left lung.")
    assert "14 mm nodule in the left lung." in served
