"""What a model keeps as text names nobody. All the names here are invented."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from radsum.data.sample.reports import sample_reports
from radsum.inference.clinical.identifiers import deidentify, vocabulary
from radsum.inference.clinical.words import shared_terms, words
from radsum.inference.familiarity import Familiarity
from radsum.inference.ranking.style import Style
from radsum.report import Report

STOCK = "No acute cardiopulmonary abnormality."
NORMAL = [Report(f"n{n}", "The lungs are clear.", "Cough.", STOCK) for n in range(8)]
SECTIONS = ("findings", "background", "impression")


def kept_words(reports):
    return set(shared_terms(reports, lambda r: words(" ".join(getattr(r, s) for s in SECTIONS))))


def stored_words(reports, folder):
    Style.learn(reports).save(folder / "style.npz")
    with np.load(folder / "style.npz") as stored:
        texts = [" ".join(stored[name]) for name in stored if stored[name].dtype.kind == "U"]
    return set(words(" ".join([*texts, Familiarity.learn(reports).model_dump_json()])))


def test_one_patients_reports_without_a_patient_column_leave_nothing(tmp_path):
    hers = [
        Report(
            f"icu{n}",
            f"Mrs Philippa Ravenscroft has known HIV. An endotracheal tube lies 3.{n} cm high.",
            impression="Philippa Ravenscroft, HIV positive: tube in place.",
        )
        for n in range(9)
    ]
    stored = stored_words([*NORMAL, *hers], tmp_path)
    assert "cardiopulmonary" in stored
    assert not stored & {"philippa", "ravenscroft", "hiv", "endotracheal", "positive"}
    assert Style.learn([*NORMAL, *hers]).wordings == [STOCK]


@pytest.mark.parametrize("who", ["Ravenscroft", "MRN 4471902", "born 12/03/1961", "Mark Long"])
def test_reports_that_share_an_identifier_are_one_patients_unless_ids_say_otherwise(who):
    reports = [
        Report(str(n), "Lymphoma.", f"Seen 2020-01-1{n}; {who}.", "Lymphoma.") for n in range(9)
    ]
    assert "lymphoma" not in kept_words(reports)
    assert "lymphoma" in kept_words(replace(each, patient_id=each.id) for each in reports)


@pytest.mark.parametrize("with_ids", [True, False])
@pytest.mark.parametrize("section", SECTIONS)
@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("Discussed with Dr. Okonkwo-Hale.", "okonkwo hale"),
        ("J. Okonkwo", "okonkwo"),
        ("no change, okonkwo", "okonkwo"),
        ("DR. WHITE IS AWARE.", "white"),
        ("dr long is aware", "long"),
        ("Mrs. J. Gray agrees.", "gray"),
        ("Frank Small, MD", "frank small"),
        ("Frank Small agrees.", "frank small"),
        ("No change, says Stone.", "stone"),
        ("Dictated by white.", "white"),
        ("Müller, 555-0142, 12/03/2019", "ller 555 0142 12 03 2019"),
    ],
)
def test_a_name_in_every_patients_report_is_not_kept(line, secret, section, with_ids, tmp_path):
    many = [replace(NORMAL[0], id=f"m{n}", patient_id=f"p{n}" * with_ids) for n in range(60)]
    signed = [replace(r, **{section: f"{getattr(r, section)}\n{line}"}) for r in many]
    stored = stored_words(signed, tmp_path)
    assert stored >= {"lungs", "cough", "cardiopulmonary"}
    assert not stored & set(secret.split())


def test_a_doctors_name_does_not_make_his_reports_one_patients():
    signed = [replace(each, background="Referred by Dr. Okonkwo.") for each in NORMAL]
    assert Style.learn(signed).wordings == [STOCK]


@pytest.mark.parametrize(
    ("impression", "kept"),
    [
        ("1. No evidence of active disease.", True),
        ("No Acute Cardiopulmonary Disease.", True),
        ("Normal MR of the brain.", True),
        ("Metastatic melanoma.", False),
        ("Metastatic melanoma. No fracture.", False),
        ("No acute disease, as told to Okonkwo.", False),
    ],
)
def test_a_stock_impression_calls_something_normal_and_names_nobody(impression, kept):
    reports = [replace(each, impression=impression, patient_id=each.id) for each in NORMAL]
    assert Style.learn(reports).wordings == [impression] * kept


def test_clinical_text_is_left_as_it_is():
    texts = ["Small 3.5 cm mass at L4-5, 2x3 mm on T2. Bones: White matter, long head, 5th rib."]
    texts += [each.findings for each in sample_reports("structured", 50, 0)]
    assert [deidentify(text) for text in texts] == [(text, set()) for text in texts]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    name=st.text("abcdefghijklmnopqrstuvwxyz", min_size=2, max_size=9),
    case=st.sampled_from([str.lower, str.title, str.upper]),
    before=st.text(" .,:;-/(\nMrD1", max_size=6),
    after=st.text(" .,:;-/)'\n", min_size=1, max_size=3),
)
def test_no_unlisted_word_is_kept_wherever_it_stands(name, case, before, after):
    assume(name not in vocabulary())
    findings = f"Lungs clear {before} {case(name)}{after}heart normal."
    reports = [Report(str(n), findings, patient_id=str(n)) for n in range(5)]
    assert name not in kept_words(reports)
