"""People and boilerplate leave a report, and no finding leaves with them."""

import pytest

from radsum.data.columns import Row, build_report
from radsum.data.sections.parser import without_people
from radsum.data.settings import ReadSettings

F, I = "Left effusion. Heart normal.", "Small left effusion."  # noqa: E741


def report(**cells):
    return build_report(Row("", cells), "file", 1, ReadSettings())


SIGN_OFFS = [
    "Lena Ruiz, M.D.\nDiplomate, American Board of Radiology",
    "Dictated by:\nLena Ruiz\nD: 06/11/2024 T: 06/11/2024\nJob #: 88213",
    "Signer Name: Lena Ruiz\nSigned: 6/11/2024 2:05 PM EST\nWorkstation Name: RAD-14",
    "Report electronically signed by Ruiz, Lena on 6/11/2024 14:05",
    "ELECTRONICALLY SIGNED BY: RUIZ MD, LENA",
    "Reported by Dr L. Ruiz, Consultant Chest Radiologist (GMC 7012345)",
    "Primary Interpreting Staff:\n  LENA RUIZ, Staff Radiologist (Verifier)\n/LR",
    "ATTESTATION: I have personally reviewed the images and agree with the findings above.",
    "By signing this report, I attest that I was present for the procedure. Lena Ruiz, DO",
    "The attending radiologist, Dr. Ruiz, has reviewed the images and agrees with this report.",
    "These findings were discussed with Owen Pike, NP by Lena Ruiz at 2:05 p.m. on 6/11/2024.",
    "Dr. Pike was notified of the left effusion by telephone (555-010-4477), with read back.",
    "COMMUNICATION: Results phoned to Nurse Pike on Ward 4 at 14:05.",
    "Thank you for referring this patient.\n\nLena Ruiz",
    "Thank you for allowing us to participate in the care of your patient.",
    "This report was created using voice recognition software. Please excuse any errors.",
    "If you have questions about this report, please call 555-010-4477.",
    "CONFIDENTIALITY NOTICE: This fax is meant only for the intended recipient.",
    "cc: Dr. Owen Pike, Northgate Fracture Clinic",
    "Dictation location: 3",
    "Reading Radiologist - RUIZ, LENA\nReleased Date Time - 06/11/24 1405",
    "Approved by Lena Stone on 6/11/2024",
    "Page 1 of 1\nQUILL, MARTA    DOB: 02/03/1961",
    "Lena Ruiz MBBS FRANZCR",
    "Yours sincerely,\nLena Ruiz",
    "Reported by: Dr Lena Ruiz\nConsultant Radiologist\nNorthgate NHS Trust",
    "This study was read at Northgate Hospital.\n06/11/2024 2:05 PM EDT",
    "Primary Diagnostic Code: ABNORMALITY, ATTN. NEEDED",
    "-- Lena Ruiz, MD 6/11/2024 2:05 PM",
    "**** Final ****\nTranscriptionist: lr",
]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("sign_off", SIGN_OFFS)
def test_a_sign_off_leaves_the_impression(sign_off, gap):
    whole = report(text=f"FINDINGS: {F}\nIMPRESSION: {I}{gap}{sign_off}")
    columns = report(findings=F, impression=f"{I}{gap}{sign_off}")
    assert whole == columns
    assert (whole.with_addendum().findings, whole.impression) == (F, I)


@pytest.mark.parametrize("sign_off", [each for each in SIGN_OFFS if "effusion" not in each])
def test_no_name_is_left_in_findings_that_end_the_report(sign_off):
    findings = report(text=f"{F}\n\n{sign_off}").with_addendum().findings
    assert findings.startswith(F)
    assert not {"ruiz", "pike", "lena", "quill"} & set(findings.lower().replace(",", " ").split())


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Reviewed by Dr. Lee: there is a pneumothorax.", "There is a pneumothorax."),
        ("REVIEWED BY DR LEE: RIGHT PNEUMOTHORAX.", "RIGHT PNEUMOTHORAX."),
        ("Right pneumothorax, discussed with Dr. Lee at 14:05.", "Right pneumothorax."),
        ("Right pneumothorax Electronically signed by Ann Lee", "Right pneumothorax"),
        ("Free air was reported to Dr. Ann Lee.", "Free air was reported to Dr. ____."),
        ("Mrs Ann Lee has a rib fracture.", "Mrs ____ has a rib fracture."),
        ("Signed by Ann Lee, MD\nNew pneumothorax.", "New pneumothorax."),
        ("LARGE PNEUMOTHORAX MD NOTIFIED.", "LARGE PNEUMOTHORAX MD NOTIFIED."),
        ("Tension pneumothorax, call 555-010-4477.", "Tension pneumothorax, call ____."),
        ("A mass, new since accession 4821377.", "A mass, new since accession ____."),
        ("Patient: rotated, with a pneumothorax.", "Patient: rotated, with a pneumothorax."),
    ],
)
@pytest.mark.parametrize("section", ["findings", "impression"])
def test_a_finding_stays_without_the_name(section, said, kept):
    read = report(**{"findings": F, section: f"Heart normal.\n{said}"})
    assert getattr(read, section) == f"Heart normal.\n{kept}"


@pytest.mark.parametrize(
    "text",
    [
        "HISTORY: Chest pain.\nREPORT:\nThere is a large pneumothorax.\n\nHeart normal.",
        "HISTORY: Cough.\nThere is a large pneumothorax.\n\nHeart normal.",
        "HISTORY: Cough. There is a large pneumothorax. Heart normal.",
        "HISTORY: Cough.\nThere is a large pneumothorax.\nFINDINGS: Heart normal.",
        "HISTORY: Cough.\n\nRight pneumothorax\n\nFINDINGS: Heart normal.",
        "COMPARISON: Since yesterday a pneumothorax has developed.\nFINDINGS: Heart normal.",
        "TECHNIQUE: AP view. Right pneumothorax.\nFINDINGS: Heart normal.",
        "CRITICAL RESULT: Right pneumothorax.\nFINDINGS: Heart normal.\nIMPRESSION: Secret.",
        "WET READ: Right pneumothorax.\nFINAL REPORT\nFINDINGS: Heart normal.",
        "FINDINGS: Heart normal.\nComment: Right pneumothorax.",
        "FINDINGS: Heart normal.\nIMPRESSION: Secret.\nTECHNIQUE: AP.\nFINDINGS: Pneumothorax.",
        "FINDINGS: Heart normal.<br>No effusion<br>Large pneumothorax.",
        "FINDINGS: Heart normal.\nAddendum by Dr. Lee on 6/11/24: right pneumothorax.",
    ],
)
def test_whatever_may_be_a_finding_is_drafted_from(text):
    findings = report(text=text).with_addendum().findings
    assert "pneumothorax" in findings.lower()
    assert not any(word in findings for word in ("Cough", "Chest pain", "Secret", "Lee", "<br"))


def test_the_study_and_its_reason_are_not_drafted_from():
    text = (
        "CT PULMONARY EMBOLISM\nHISTORY: Cough.\nKnown mass, rule out pneumothorax.\n"
        "TECHNIQUE: CT by the pulmonary embolism protocol. No contrast reaction.\n"
        f"COMPARISON: None.\nFINDINGS: {F}\nIMPRESSION: {I}"
    )
    assert report(text=text).with_addendum().findings == F


def test_the_addendum_is_drafted_from_last_and_once():
    text = "COMPARISON: The mass is larger.\nFINDINGS: Clear.\nADDENDUM: Correction: it is smaller."
    drafted = report(text=text).with_addendum()
    assert drafted.findings == f"Clear.\nThe mass is larger.\n{drafted.addendum}"
    assert drafted.addendum == "Correction: it is smaller."
    assert drafted.with_addendum() == drafted


@pytest.mark.parametrize(
    "identifier",
    [
        *("(555) 010-4477", "+33 1 99 00 12 34", "020 7946 0123", "Pager 555-0100", "ext. 4477"),
        *("000-12-3456", "AB1234567", "Record 00482137", "Patient ID number: AB48213"),
        *("DOB: 1/2/53", "Date of Birth 1 May", "DOB Feb 3, 1961", "a.roe1@example.org"),
    ],
)
def test_an_identifier_is_masked(identifier):
    background = report(findings=F, background=f"Cough. {identifier}.").background
    assert background.endswith("____.")
    assert not any(map(str.isdigit, background))


def test_a_note_for_pretraining_keeps_all_but_its_people():
    note = f"XR CHEST\nHISTORY: Cough.\nFINDINGS: {F}\nIMPRESSION: {I}"
    assert without_people(f"Patient: Marta Quill\n{note}\nSigned by Lena Ruiz, MD") == note


def test_the_patient_s_own_name_and_numbers_are_masked():
    read = report(
        patient_name="MASS^ANNA",
        findings="Anna Mass has a mass. Called (555) 010-4477 on the mass.",
        background="MRN: 48213, DOB: 1/2/53, a@example.org. CT 2024-01-31, 120 x 100 x 1000 mm.",
    )
    assert read.findings == "____ has a mass. Called ____ on the mass."
    assert read.background == "MRN: ____, DOB: ____, ____. CT 2024-01-31, 120 x 100 x 1000 mm."
