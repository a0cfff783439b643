"""Synthetic files in the shapes of hospital systems' exports, with their right results."""

import base64
import json
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from report_files import (
    REPORTS,
    bundle,
    cda,
    delimited,
    diagnostic_report,
    dicom,
    document_reference,
    json_lines,
    mdm,
    pdf,
    sr_item,
    word,
    write,
)

from radsum.cli.data import data
from radsum.data.readers import read_reports

EXPORTS = Path(__file__).parent / "exports"
CASES = [json.loads(line) for line in (EXPORTS / "expected.jsonl").read_text().splitlines()]
F, I = "There is a left effusion. The heart is normal.", "Left effusion."  # noqa: E741
WHOLE = f"FINDINGS: {F}\nIMPRESSION: {I}"
ONE = replace(REPORTS[0], id="7", patient_id="55", findings=F, impression=I)


def convert(path, *options):
    result = CliRunner().invoke(data, ["convert", str(path), *options])
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    return [{key: " ".join(value.split()) for key, value in row.items()} for row in rows], result


@pytest.fixture
def texts(tmp_path):
    def texts(name, content, *options):
        rows, result = convert(write(tmp_path / name, content), *options)
        assert result.exception is None, result.stderr
        assert "Quill" not in result.output
        return [
            (row["findings"], row["impression"], *filter(None, [row.get("addendum")]))
            for row in rows
        ]

    return texts


@pytest.fixture
def read(tmp_path):
    return lambda name, content: list(read_reports(write(tmp_path / name, content)))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["command"].split()[-1])
def test_an_export_gives_its_right_result(case):
    rows, result = convert(EXPORTS / case["command"].split()[-1])
    assert "Quill" not in result.output
    if "count" not in case:
        assert result.exception.exit_code == 2
        return
    assert (len(rows), result.exception) == (case["count"], None)
    assert [row["patient_id"] for row in rows] == case.get(
        "patient_ids"
    ) or "patient_ids" not in case
    for row in rows:
        assert case.get("impression_contains", "") in row["impression"]
        for field in case.keys() & {"findings", "impression", "addendum", "patient_id"}:
            assert row[field] == case[field]


def message(*segments, status="F", sent="20240611101500", pid="55^^^NGH^MR", charset=""):
    head = (
        f"MSH|^~\\&|RIS|NGH|||{sent}||ORU^R01|1|P|2.5||||||{charset}",
        f"PID|1||{pid}||Quill^Marta",
        f"OBR|1||7|71046^XR CHEST 2 VIEWS|||20240611{'|' * 18}{status}",
    )
    return "\r".join((*head, *segments)) + "\r"


def obx(code, text, kind="TX", status="F"):
    return f"OBX|1|{kind}|{code}||{text}||||||{status}"


def attached(content):
    return f"^AP^PDF^Base64^{base64.b64encode(content).decode()}"


BODY, CONCLUSION = obx("&GDT", F), obx("&IMP", I)
PLAIN = message(BODY, CONCLUSION)
_PDF = attached(pdf(ONE, [WHOLE]))


@pytest.mark.parametrize(
    "feed",
    [
        message(obx("PDF", _PDF, "ED")),
        message(obx("PDF", _PDF[:96], "ED"), obx("PDF", _PDF[:15] + _PDF[96:], "ED")),
        message(obx("RPT", "See the attached report."), obx("PDF", _PDF, "ED")),
        message(BODY, CONCLUSION, obx("PDF", "^AP^PDF^Base64^AAAA", "ED")),
        message(obx("RPT", f"^TEXT^^Hex^{WHOLE.encode().hex()}", "ED")),
        message(obx("RPT", "^TEXT^HTML^A^<p>" + WHOLE.replace("\n", "</p><p>"), "ED")),
        message(BODY, CONCLUSION, obx("TXT^Display^AUSPDI", WHOLE.replace("\n", "~"), "FT")),
        message(
            "OBX|1|TX|&GDT||There is a left eff", "ADD|usion. The heart is normal.", CONCLUSION
        ),
        message(obx("&GDT", F[:25]), f"ADD|{F[26:]}", CONCLUSION),
        message(BODY, f"NTE|1||IMPRESSION: {I}"),
        message("NTE|1||Patient is on oxygen, call Dr. Pike", BODY, CONCLUSION),
        message(BODY, obx("19005-8^^LN", f"J90^{I}^I10", "CE"), obx("DLP^Dose", "12", "NM")),
        message(BODY, CONCLUSION, obx("TN^Tech Comments", "Left effusion, patient moved.")),
        message(obx("CRIT^Flag", "Y", "ST"), BODY, CONCLUSION, obx("X1", "https://pacs/7", "ST")),
        message(obx("1^Clinical History", "Mass."), obx("2^Report", F), obx("3^Conclusion", I)),
        message(obx("71046^CHEST", WHOLE.replace("\n", "\\X0D\\\\X0A\\"))),
        message(BODY, obx("&IMP", "Pneumothorax.", status="W"), CONCLUSION, status="C"),
        message(BODY, CONCLUSION, "OBR|2||8|71100^XR RIBS", "ZDS|1.2.3^RIS"),
        message(BODY, CONCLUSION, status="P") + message(obx("&GDT", "", status="U")),
        message(obx("&GDT", F.replace(". ", ".\n")), CONCLUSION).replace("\r", "\n"),
        f"FHS|^~\\&|RIS\rBHS|^~\\&|RIS\r{PLAIN}BTS|1\rFTS|1\r",
        f"[10:15:00] IN: {PLAIN}\n[10:15:01] OUT: MSH|^~\\&|||||1||ACK|1\rMSA|AA",
        "2024-06-11 10:15:00 got " + PLAIN.replace("\r", "<CR>") + "\n2024-06-11 10:15:02 closed",
        "".join(f"2024-06-11 10:15:00 INFO {line}\n" for line in PLAIN.split("\r")),
        "MSH|^~\\&|||||1||ADT^A08|1\rPID|1||55||Quill^Marta\r" + PLAIN,
        json_lines([{"id": "1", "content": PLAIN}]),
    ],
    ids=lambda feed: "",
)
def test_hl7_in_any_dress_is_the_same_report(feed, texts):
    assert texts("feed.log", feed) == [(F, I)]


def test_hl7_says_which_charset_patient_and_study(read):
    feed = message(
        obx("&GDT", "Łódź: 3 cm mass."), pid="9^^^SSA~V1^^^^VN~55^^^^MR", charset="8859/2"
    )
    [report] = read("a.hl7", feed.encode("iso8859-2"))
    assert (report.findings, report.patient_id) == ("Łódź: 3 cm mass.", "55")
    assert (report.modality, report.body_part) == ("XR", "chest")
    [only_ssn] = read("a.hl7", message(BODY, pid="900123456^^^^SS"))
    assert only_ssn.patient_id.startswith("anon-")


@pytest.mark.parametrize(
    "segments",
    [(), (obx("PDF", "https://pacs/7", "RP"),), (obx("PDF", attached(b"\x89PNG\0"), "ED"),)],
)
def test_a_message_with_no_text_is_named_and_erases_nothing(segments, tmp_path):
    later = message(*segments, sent="20240612000000")
    rows, result = convert(write(tmp_path / "a.hl7", PLAIN + later))
    assert [row["findings"] for row in rows] == [F]
    assert "message 2" in result.stderr
    assert result.exception.exit_code == 2


def test_addenda_add_up_and_make_no_draft_final(texts):
    def addendum(text, day):
        return message(obx("RPT", f"ADDENDUM: {text}"), status="C", sent=f"202406{day}000000")

    feed = addendum("Rib fracture.", 12) + addendum("Also a nodule.", 13)
    assert texts("a.hl7", feed + PLAIN + feed) == [(F, I, "Rib fracture. Also a nodule.")]
    assert texts("a.hl7", message(BODY, CONCLUSION, status="P") + feed) == []


def test_mdm_status_addendum_and_cancellation(texts):
    head = mdm(replace(ONE, id="8"), "T06", parent="7").partition("OBX")[0]
    assert texts("a.hl7", mdm(ONE) + head + obx("RPT", "Rib fracture.")) == [
        (F, I, "Rib fracture.")
    ]
    assert texts("a.hl7", mdm(ONE, completion="DI")) == []
    assert texts("a.hl7", mdm(ONE, completion="DI") + mdm(ONE, "T03").partition("OBX")[0]) == [
        (F, I)
    ]
    assert texts("a.hl7", mdm(ONE) + mdm(ONE, "T11").partition("OBX")[0]) == []


def test_a_bulk_export_is_read_across_its_files(tmp_path):
    bare = diagnostic_report(ONE, presentedForm=None)
    linked = [{"contentType": "text/html", "url": "https://ehr.example/fhir/Binary/b/_history/1"}]
    files = {
        "Binary": [{"id": "b", "data": base64.b64encode(f"<pre>{WHOLE}</pre>".encode()).decode()}],
        "DiagnosticReport": [
            bare | {"result": [{"reference": "Observation/o"}], "conclusion": I},
            bare | {"id": "8", "presentedForm": linked, "code": {"text": "CT abdomen and pelvis"}},
            bare | {"id": "9", "category": [{"coding": [{"code": "LAB"}]}], "code": {"text": "Na"}},
        ],
        "DocumentReference": [document_reference(ONE, type={"text": "Discharge summary"})],
        "Observation": [{"id": "o", "code": {"text": "Findings"}, "valueString": F}],
    }
    for kind, resources in files.items():
        write(
            tmp_path / f"{kind}.ndjson", json_lines({**r, "resourceType": kind} for r in resources)
        )
    first, second = read_reports(str(tmp_path))
    assert (first.findings, first.impression) == (second.findings, second.impression) == (F, I)
    assert (first.id, second.modality, second.body_part) == ("7", "CT", "abdomen,pelvis")


def test_fhir_documents_that_replace_or_add(texts):
    def related(code, text, **more):
        content = [{"attachment": {"data": base64.b64encode(text.encode()).decode()}}]
        link = [{"code": code, "target": {"reference": "DocumentReference/7"}}]
        return document_reference(ONE, id="8", relatesTo=link, content=content, **more)

    first = document_reference(ONE)
    assert texts("a.json", bundle([first, related("appends", "Mass.")])) == [(F, I, "Mass.")]
    assert texts("a.json", bundle([first, related("replaces", "Clear.")])) == [("Clear.", "")]
    assert texts("a.json", bundle([first | {"docStatus": "preliminary"}])) == []


def test_a_generated_narrative_is_read_only_from_its_report_on(texts):
    def narrated(body):
        div = f"<div><h1>Report for Marta Quill</h1><p>Born 1961</p>{body}</div>"
        return json.dumps(
            diagnostic_report(ONE, presentedForm=None, conclusion=I, text={"div": div})
        )

    assert texts("a.json", narrated(f"<p>{F}</p>")) == [(F, I)]
    assert texts("a.json", narrated("")) == [("", I)]


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        ("<b>FINDINGS:</b> Nodule &lt;5 mm.\nNo effusion", "Nodule <5 mm.\nNo effusion"),
        ("Nodule <5 mm, node >1 cm &amp; firm.", "Nodule <5 mm, node >1 cm & firm."),
        ("<p>No\n pleural <del>or</del>effusion</p><p>mass</p>", "No pleural effusion\nmass"),
        ("<ol><li><p>Mass</p></li><li>Effusion</li></ol>", "1. Mass\n2. Effusion"),
        (
            "<table><tr><td><p>Pneumothorax</p></td>\n<td><p>None</p></td></tr></table>",
            "Pneumothorax: None",
        ),
        (
            r"{\rtf1 \trowd Pneumothorax\cell None\cell\row Mass, 3\u176?.\par}",
            "Pneumothorax: None\nMass, 3°.",
        ),
    ],
)
def test_markup_in_a_cell_is_text(text, findings, read):
    assert read("a.jsonl", json_lines([{"findings": text}]))[0].findings == findings


def test_word_s_tables_insertions_and_form_fields_are_read(read):
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    def dress(document):
        table = document.add_table(1, 2)
        table.cell(0, 0).text, table.cell(0, 1).text = "Pneumothorax", "None"
        added = parse_xml(
            f"<w:sdt {nsdecls('w')}><w:sdtContent><w:p><w:del><w:r><w:delText>No </w:delText></w:r>"
            "</w:del><w:ins><w:r><w:t>Rib fracture.</w:t></w:r></w:ins></w:p>"
            "</w:sdtContent></w:sdt>"
        )
        document.paragraphs[2]._p.addnext(added)
        added.addnext(table._tbl)

    [report] = read("7.docx", word(ONE, dress))
    assert report.findings == f"{F}\nRib fracture.\nPneumothorax: None"


def test_a_pdf_s_running_heads_go_even_within_a_sentence(read):
    def page(number, text):
        return f"Northgate Imaging\nMarta Quill 550213\n{text}\nPage {number} of 2"

    pages = [page(1, "FINDINGS: There is a left"), page(2, f"{F[16:]}\nIMPRESSION: {I}")]
    [report] = read("7.pdf", pdf(ONE, pages))
    assert (report.findings, report.impression) == (F, I)


def test_dicom_images_are_passed_over_aloud_and_status_is_read(tmp_path):
    write(tmp_path / "IM1", dicom(ONE, SOPClassUID="1.2.840.10008.5.1.4.1.1.2"))
    write(tmp_path / "SR1.dcm", dicom(replace(ONE, id="8"), VerificationFlag="UNVERIFIED"))
    observer = sr_item("121008", "Person Observer Name", "Quill^Lena")
    observer.RelationshipType = "HAS OBS CONTEXT"
    organs = [sr_item("1", "Liver", [sr_item("121071", "Finding", "Normal.")])]
    items = [observer, sr_item("121070", "Findings", organs), sr_item("121073", "Impression", I)]
    write(tmp_path / "SR2.dcm", dicom(ONE, items))
    rows, result = convert(tmp_path)
    assert [(row["findings"], row["impression"]) for row in rows] == [("Liver: Normal.", I)]
    assert "1 passed over: DICOM images" in result.stderr
    assert "1 left out: preliminary" in result.stderr


def test_cda_subsections_lists_and_bodies_that_are_not_xml(texts):
    inner = "<component><section><title>Bones</title><text><item>Rib fracture</item></text>"
    nested = cda(ONE).replace(
        f"{F}</paragraph></text>", f"{F}</paragraph></text>{inner}</section></component>"
    )
    assert texts("a.xml", nested) == [(f"{F} Bones: Rib fracture", I)]
    body = f'<nonXMLBody><text representation="B64">{_PDF[15:]}</text></nonXMLBody>'
    head = cda(ONE).partition("<structuredBody>")[0]
    assert texts("a.xml", f"{head}{body}</component></ClinicalDocument>") == [(F, I)]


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
