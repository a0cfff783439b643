import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from section_checks import PIECES, check_partition, check_round_trip

from radsum.cleaning import clean_text
from radsum.data.limits import MAX_REPORT_CHARACTERS
from radsum.data.sections import section_texts

F, I = "Right pneumothorax. Heart normal.", "Pneumothorax."  # noqa: E741


def cut(text):
    return {kind: clean_text(body) for kind, body in section_texts(text).items()}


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
        "A nodule. Reviewed by the ward. Left effusion.",
        "A nodule. Recommendation: CT.",
        "Technique: portable. Large left effusion.",
        "The film was\nreviewed by the ward. Left effusion.",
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


def test_an_aside_does_not_swallow_the_findings_after_it():
    inline = "Left effusion. Comparison: none. New pneumothorax."
    assert cut(inline) == {"findings": inline}
    assert cut(f"FINDINGS:\nComparison: None. {F}") == {
        "background": "Comparison: None.",
        "findings": F,
    }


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


@pytest.mark.parametrize(
    "piece", [" ", "\n", "A", "A ", "Aa, ", "-", "[**", "FINDINGS: ", "lungs "]
)
def test_the_longest_report_takes_little_time(piece):
    started = time.process_time()
    text = piece * (MAX_REPORT_CHARACTERS // len(piece)) + "x"
    check_partition(text)
    clean_text(text)
    assert time.process_time() - started < 2
