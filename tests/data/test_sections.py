import cProfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from section_checks import (
    PIECES,
    check_boilerplate_keeps_findings,
    check_partition,
    check_round_trip,
)

from radsum.cleaning import clean_text
from radsum.data.limits import MAX_REPORT_CHARACTERS
from radsum.data.sections.parser import split_sections

F, I = "Right pneumothorax. Heart normal.", "Pneumothorax."  # noqa: E741


def cut(text):
    sections = split_sections(text)
    places = ("findings", "impression", "background", "addendum")
    return {place: clean_text(body) for place in places if (body := sections.text(place))}


@pytest.mark.parametrize(
    "text",
    [
        f"FINDINGS: {F}\nIMPRESSION: {I}",
        f"findings: {F} impression: {I}",
        f"Findings:{F}Conclusion:{I}",
        f"FINDINGS\r\n{F}\r\n\r\nOPINION\r\n{I}\r\n",
        f"findings\n{F}\n\nconclusions\n{I}",
        f"**Findings:** {F}\n**Impression:** {I}",
        f"## Findings\n{F}\n## Impression\n{I}",
        f"Findings - {F}\nImpression - {I}",
        f"FINDINGS {F}\nIMPRESSION {I}",
        f"FINDINGS : {F}\n----------\nIMPRESSION : {I}\n==========",
        f"IMPRESSION: {I}\nFINDINGS: {F}",
        f"{F}\nIMPRESSION: {I}",
        f"   FINAL REPORT\n CHEST, TWO VIEWS\n\n {F}\n\n IMPRESSION: {I}",
        f"COMPARISON: None.\n\n{F}\n\nIMPRESSION: {I}",
        f"Patient: Roe, A\nMRN: 1\nFINDINGS: {F}\nIMPRESSION: {I}",
        "FINDINGS: Right\n pneumothorax.  Heart\n normal.\n\n IMPRESSION:\n \n Pneumothorax.",
        f"FINDINGS: Right pneumothorax.\nComparison: None.\nHeart normal.\nIMPRESSION: {I}",
        f"Clinical impression: asthma.\nFINDINGS: {F}\nIMPRESSION: {I}",
        f"FINDINGS: {F}\nIMPRESSION: {I}\nNOTIFICATION: The findings were told to the ward.",
        f"FINDINGS: {F}\nIMPRESSION: {I}\nElectronically signed by: A. Roe\n1/2/24 10:00",
        f"FINDINGS: {F} IMPRESSION: {I} Electronically Signed By A. Roe on 1/2/24.",
        f"FINDINGS: {F}\nIMPRESSION: {I}\n\nDictated by: Roe\nApproved by: Poe",
        f"FINDINGS: {F}\nIMPRESSION: {I}\n\nAlex B. Roe, M.D.\nStaff radiologist",
        f"FINDINGS: {F}\nIMPRESSION: {I}\n\nDr. Alex Roe",
        f"FINDINGS: {F}\nIMPRESSION: {I}\nThis report was electronically signed.",
        f"FINDINGS: {F}\nIMPRESSION: {I}\n*** END OF REPORT ***",
        f"Clinical Question: ptx?\nExamination description:\n{F}\nDiagnosis: {I}",
        f"DIAGNOSIS: COPD\nRESULTS\n{F}\n\nDiagnostic Impression\n{I}",
        f"Report:\nEXAM: Chest\nHISTORY: Cough\nFINDINGS: {F}\nCONCLUSION(S): {I}",
        f"Clinical details: Cough.\nReport: {F}\nComment: {I}",
        f"{F}\n\nChest CT scan shows:\n{I}",
        f"DISCUSSION: {F}\nIMP: {I}\nLena Ruiz",
        f"* * * FINDINGS * * *\n{F}\n** IMPRESSION: **\n{I}",
        f"Findings- {F}\nImpression {I}",
        f"Impression\n{I}\nNarrative\nXR CHEST\nIndication in the order: Cough\nFindings: {F}",
        f"FINDNGS: {F}\nIMPRESSION AND PLAN: {I}",
        f"I. HISTORY: Cough\nII. FINDINGS: {F}\nIII. IMPRESSION: {I}",
        f"[FINDINGS]\n{F}\n[IMPRESSION]\n{I}",
        f"--- Findings ---\n{F}\n--- Impression ---\n{I}",
        f"Findings\t{F}\nImpression\t{I}",
        f"HISTORY: Cough FINDINGS: {F} IMPRESSION: {I}",
        f"HISTORY: Cough.\n{F}\nIMPRESSION: {I}",
        f"HISTORY: Cough.\nKnown lung mass, rule out effusion.\n\n{F}\nIMPRESSION: {I}",
        f"IMPRESSION: {I}\n\n{F}",
        f"IMPRESSION:\n{I}\nEND OF IMPRESSION\nINDICATION: Cough.\nTECHNIQUE: PA view.\n{F}",
        f"Northgate Cancer Center\n12 High Street\nTel 555-010-4477\n\nXR CHEST\n{F}\nOPINION: {I}",
    ],
)
def test_findings_and_impression_are_found(text):
    sections = cut(text)
    assert (sections["findings"].replace("\n", " "), sections["impression"]) == (F, I)


@pytest.mark.parametrize(
    "findings",
    [
        "LUNGS: Clear. PLEURA: Left effusion. HEART: Normal.",
        "Other findings: old rib fracture. Findings are stable.",
        "In comparison with last week the\nfindings have worsened.",
        "The mass leaves an\nimpression on the trachea.",
        "There are no other\nfindings.",
        "A nodule, as discussed above. The fistula communicated with the bladder.",
        "Area of concern: a mass. Assessment: limited. Summary: two nodules.",
        "Fetal sex: male. Gestational age: 30 weeks. Location: fundal.",
        "Lungs clear.\nComparison: The effusion is now large.\nHeart normal.",
        "An extrinsic impression: mild. Tracheal impression: none.",
        "A nodule. Recommendation: CT.",
        "Technique: portable. Large left effusion.",
    ],
)
def test_words_of_headers_inside_the_findings_stay(findings):
    assert cut(f"FINDINGS: {findings}\nIMPRESSION: {I}")["findings"] == clean_text(findings)


def test_organ_headings_begin_findings_that_have_no_header():
    sections = cut("HISTORY: Fall.\nLUNGS: Clear.\nBONES: Rib fracture.\nIMPRESSION: Fracture.")
    assert sections["findings"] == "LUNGS: Clear.\nBONES: Rib fracture."
    assert sections["background"] == "History: Fall."


def test_text_without_headers_is_all_findings():
    assert cut("LARGE LEFT EFFUSION\nNo pneumothorax") == {
        "findings": "LARGE LEFT EFFUSION\nNo pneumothorax"
    }


@pytest.mark.parametrize("findings", ["Derrame pleural derecho", "Плевральный выпот", "右侧气胸"])
def test_another_language_is_not_taken_for_a_letterhead(findings):
    assert cut(f"{findings}\nIMPRESSION: {I}")["findings"] == findings


def test_an_aside_does_not_swallow_the_findings_after_it():
    inline = "Left effusion. Comparison: none. New pneumothorax."
    assert cut(inline) == {"findings": inline}
    assert cut(f"FINDINGS:\nComparison: None. {F}") == {
        "background": "Comparison: None.",
        "findings": F,
    }


def test_a_wrapped_word_is_not_taken_for_a_name():
    text = f"FINDINGS: {F}\nIMPRESSION: Effusion.\nAcute\nrib fracture."
    assert cut(text)["impression"] == "Effusion.\nAcute rib fracture."


def test_a_recommendation_is_part_of_the_impression():
    impression = "Effusion.\nRECOMMENDATION: CT.\nAdditional findings: Pneumothorax."
    assert cut(f"FINDINGS: {F}\nIMPRESSION: {impression}")["impression"] == impression


def test_a_numbered_item_after_a_signature_is_still_the_impression():
    text = f"FINDINGS: {F}\nIMPRESSION:\n1. Effusion.\nReviewed by Dr Roe.\n2. Pneumothorax."
    assert cut(text)["impression"] == "1. Effusion.\n2. Pneumothorax."


@pytest.mark.parametrize(
    "text",
    [
        f"FINDINGS: {F}\nIMPRESSION: {I}\nSigned by Roe\nADDENDUM: Also a rib fracture.",
        f"FINDINGS: {F}\nIMPRESSION: {I}\nAddendum\nIMPRESSION: Also a rib fracture.",
        f"FINDINGS: {F}\nIMPRESSION: {I}\n*** ADDENDUM #1 ***\nAlso a rib fracture.",
        f"FINAL ADDENDUM\nAlso a rib fracture.\n{'_' * 40}\nFINAL REPORT\n{F}\nIMPRESSION: {I}",
        f"ADDENDUM: Also a rib fracture.\n\nFINDINGS: {F}\nIMPRESSION: {I}",
        "ADDENDUM:\nFINDINGS: Also a rib fracture.\nORIGINAL REPORT\n"
        f"FINDINGS: {F}\nIMPRESSION: {I}",
    ],
)
def test_an_addendum_is_kept_apart(text):
    sections = cut(text)
    assert (sections["findings"].replace("\n", " "), sections["impression"]) == (F, I)
    assert sections["addendum"].endswith("Also a rib fracture.")


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=30).map("".join))
def test_no_text_is_lost(text):
    check_partition(text)


@pytest.mark.parametrize("seed", range(3))
def test_composed_reports_are_cut_where_they_were_joined(seed):
    for number in range(100):
        check_round_trip(seed * 100 + number)
        check_boilerplate_keeps_findings(seed * 100 + number)


@pytest.mark.parametrize(
    "piece", [" ", "\n", "A", "A ", "Aa, ", "-", "[**", "FINDINGS: ", "lungs ", "A:\n", "Dr. A, "]
)
def test_work_grows_in_step_with_a_reports_length(piece):
    def calls(length):
        text = piece * (length // len(piece)) + "x"
        with cProfile.Profile() as profile:
            check_partition(text)
            clean_text(text)
        return sum(each.callcount for each in profile.getstats())

    assert calls(8_000) < 5 * calls(2_000)
    # A pattern that backtracks makes no calls, but at this length it would not end.
    longest = piece * (MAX_REPORT_CHARACTERS // len(piece)) + "x"
    check_partition(longest)
    clean_text(longest)
