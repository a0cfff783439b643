"""Reports with markup: HTML, RTF, Word, PDF, DICOM SR and CDA."""

import base64
from dataclasses import replace

import pytest
from exports_kit import ONE, WHOLE, F, I, convert
from report_files import (
    cda,
    dicom,
    json_lines,
    pdf,
    sr_item,
    word,
    write,
)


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
    encoded = base64.b64encode(pdf(ONE, [WHOLE])).decode()
    body = f'<nonXMLBody><text representation="B64">{encoded}</text></nonXMLBody>'
    head = cda(ONE).partition("<structuredBody>")[0]
    assert texts("a.xml", f"{head}{body}</component></ClinicalDocument>") == [(F, I)]
