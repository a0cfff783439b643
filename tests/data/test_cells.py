"""What a table's cells say: a report's lines, its status, its headings and whose it is."""

import pytest
from exports_kit import WHOLE, F, I, convert
from report_files import (
    delimited,
    json_lines,
    write,
)


def test_a_report_in_many_rows(texts, read):
    head = ["accession", "section", "line", "text"]
    rows = [[7, "Impression", 1, I], [7, "Findings", 2, F[26:]], [7, "Findings", 1, F[:25]]]
    assert texts("a.csv", delimited([head, *rows, rows[0]])) == [(F, I)]
    long = f"FINDINGS: {F * 6} IMPRESSION: {I}"
    chunks = [[7, 1, long[:250]], [7, 2, long[250:]]]
    assert texts("a.csv", delimited([["note_id", "seq", "note_text"], *chunks])) == [(F * 6, I)]
    [clash] = read("a.csv", delimited([head, *rows, [7, "Findings", 1, "Clear."]]))
    assert "line numbers that differ" in clash.reason


@pytest.mark.parametrize(
    ("status", "words"),
    [
        ("final", ["", "F", "Signed", "Auth (Verified)", "Final Result", "COMPLETED"]),
        (
            "preliminary",
            ["Prelim.", "Awaiting signature", "In Progress", "To be signed", "Unverified"],
        ),
        ("corrected", ["Addendum", "Edited Result - FINAL", "C"]),
        ("cancelled", ["entered-in-error", "Retracted", "X"]),
        ("unknown", ["3", "Freigegeben", "unknown"]),
    ],
)
def test_statuses(status, words, read):
    table = delimited([["status", "text"], *([word, WHOLE] for word in words)])
    assert [report.status for report in read("a.csv", table)] == [status] * len(words)


@pytest.mark.parametrize(
    ("banner", "status"),
    [
        ("DRAFT", "preliminary"),
        ("This is a preliminary report.", "preliminary"),
        ("UNVERIFIED REPORT - not yet reviewed by an attending", "preliminary"),
        ("Report Status: Not Verified", "preliminary"),
        ("This report has not been signed.", "preliminary"),
        ("Report Status: Cancelled", "cancelled"),
        ("Report Status: Signed", "final"),
        ("A preliminary report was given to Dr. Pike at 02:00.", "final"),
    ],
)
def test_a_banner_above_or_below_says_the_status(banner, status, read):
    for text in (f"XR CHEST\n{banner}\n{WHOLE}", f"{WHOLE}\n\n{banner}"):
        [report] = read("a.txt", text)
        assert (report.status, report.findings) == (status, F)


def test_an_unknown_status_is_left_out_aloud_until_the_team_names_it(tmp_path):
    path = write(tmp_path / "a.csv", delimited([["status", "text"], ["Freigegeben", WHOLE]]))
    rows, result = convert(path)
    assert (rows, "freigegeben" in result.stderr, "--status" in result.stderr) == ([], True, True)
    assert len(convert(path, "--status", "final=FREIGEGEBEN")[0]) == 1


def test_a_source_s_own_headings_are_learned_or_named(texts):
    table = delimited([["text"], *[[f"Befund: {F}\nBeurteilung: Erguss {n}.\n"] for n in range(3)]])
    assert [impression for _, impression in texts("a.csv", table)][-1] == "Erguss 2."
    named = ("--heading", "findings=Befund", "--heading", "ignore=Hinweis")
    text = f"Befund\n{F}\nIMPRESSION: {I}\nHinweis: Bilder im Archiv."
    assert texts("a.txt", text, *named) == [(F, I)]


@pytest.mark.parametrize(
    ("columns", "patient"),
    [
        ({"patient_id": "Quill, Marta", "MRN": "55"}, "55"),
        ({"Patient": "900-12-3456", "person_id": "55"}, "55"),
        ({"Patient": "P55"}, "P55"),
        ({"Patient": "Marta Quill"}, "anon-"),
        ({"PAT_NAME": "QUILL^MARTA"}, "anon-"),
        ({"header": "", "text": f"Quill, Marta   MRN# A0055\n{WHOLE}"}, "A0055"),
    ],
)
def test_a_name_or_social_security_number_is_never_the_id(columns, patient, read):
    [report] = read("a.jsonl", json_lines([{"text": WHOLE, **columns}]))
    assert report.patient_id.startswith(patient)


def test_equal_ids_collide_only_within_a_site(texts):
    head = ["accession", "facility", "mrn", "version", "findings"]
    rows = [[7, "North", 55, 1, "Old."], [7, "South", 66, 2, "Other."], [7, "North", 55, 3, "New."]]
    assert texts("a.csv", delimited([head, *rows])) == [("Other.", ""), ("New.", "")]
