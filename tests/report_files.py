"""The same synthetic reports, written in every format that is read."""

import base64
import csv
import gzip
import io
import json
import tarfile
import textwrap
import zipfile
from dataclasses import replace
from xml.sax.saxutils import escape

from radsum.data.sample.reports import sample_reports
from radsum.report import Report

FIELDS = ("id", "patient_id", "findings", "background", "impression")
REPORTS = [
    replace(
        report,
        id=f"{number:08}",
        patient_id=f"{number // 2 + 70:08}",
        findings=f'{report.findings} Café-au-lait skin; 5° & <2 | 3^4, "old" ____.',
        background=f"Indication: Cough, day {number}. Comparison: None.",
    )
    for number, report in enumerate(
        sample_reports("structured", 10) + sample_reports("narrative", 10), 1
    )
]


def records(reports, fields=FIELDS):
    assert all(isinstance(report, Report) for report in reports), reports
    return [{name: getattr(report, name) for name in fields} for report in reports]


def rows(reports=REPORTS):
    return [list(FIELDS), *(list(record.values()) for record in records(reports))]


def delimited(table, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(table)
    return text.getvalue()


def json_lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def free_text(report, blank="___"):
    indication, comparison, *_ = sections_of(report).values()
    findings = textwrap.fill(report.findings.replace("____", blank), 70, break_on_hyphens=False)
    return (
        f"      FINAL REPORT\nINDICATION:  {indication}\n\nCOMPARISON: {comparison}\n\n"
        f"FINDINGS:\n{findings}\n\nConclusion: {report.impression}\n\nSigned by: A. Roe, MD\n"
    )


def openi(report):
    indication, comparison, *_ = sections_of(report).values()
    texts = {
        "COMPARISON": comparison,
        "INDICATION": indication,
        "FINDINGS": report.findings.replace("____", "XXXX"),
        "IMPRESSION": report.impression,
    }
    body = "".join(
        f'<AbstractText Label="{k}">{escape(v)}</AbstractText>' for k, v in texts.items()
    )
    return f'<?xml version="1.0"?>\n<eCitation><IUXRId id="{report.id}"/>{body}</eCitation>'


def oru(report, status="F", sent="20240301120000"):
    text = free_text(report)
    for character, name in zip("|^&", "FST", strict=True):
        text = text.replace(character, f"\\{name}\\")
    segments = [
        f"MSH|^~\\&|RIS|SITE|||{sent}||ORU^R01|M{report.id}|P|2.5",
        f"PID|1||{report.patient_id}^^^SITE^MR||Roe^Alex",
        f"OBR|1||{report.id}^RIS|71046^CHEST|||202403011000{'|' * 18}{status}",
        *(f"OBX|{n}|TX|71046^CHEST||{line}||||||F" for n, line in enumerate(text.split("\n"), 1)),
    ]
    return "\r".join(segments) + "\r"


def diagnostic_report(report, **elements):
    data = base64.b64encode(free_text(report).encode()).decode()
    return {
        "resourceType": "DiagnosticReport",
        "id": report.id,
        "status": "final",
        "code": {"text": "Chest"},
        "subject": {"reference": f"Patient/{report.patient_id}"},
        "presentedForm": [{"contentType": "text/plain; charset=utf-8", "data": data}],
        **elements,
    }


def mdm(report, event="T02", completion="AU", parent=""):
    header, patient, _, *results = oru(report).split("\r")
    document = f"TXA|1|DI|TX|202403011000{'|' * 8}{report.id}|{parent}||||{completion}"
    return "\r".join((header.replace("ORU^R01", f"MDM^{event}"), patient, document, *results))


def document_reference(report, **elements):
    attachment = {"contentType": "application/pdf", "data": base64.b64encode(pdf(report)).decode()}
    return {
        "resourceType": "DocumentReference",
        "id": report.id,
        "status": "current",
        "docStatus": "final",
        "type": {"coding": [{"system": "http://loinc.org", "code": "18748-4"}]},
        "subject": {"reference": f"Patient/{report.patient_id}"},
        "content": [{"attachment": attachment}],
        **elements,
    }


def sections_of(report):
    indication, comparison = report.background.removeprefix("Indication: ").split(" Comparison: ")
    return {
        "Indication": indication,
        "Comparison": comparison,
        "Findings": report.findings,
        "Impression": report.impression,
    }


def cda(report):
    codes = ("18785-6", "18834-2", "18782-3", "19005-8")
    sections = "".join(
        f'<component><section><code code="{code}"/><title>{title}</title>'
        f"<text><paragraph>{escape(text)}</paragraph></text></section></component>"
        for code, (title, text) in zip(codes, sections_of(report).items(), strict=True)
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<ClinicalDocument xmlns="urn:hl7-org:v3"><templateId root="2.16.840.1.113883.10.20.22.1.5"/>
<id root="2.999.1" extension="{report.id}"/><code code="18748-4"/><title>Chest X-ray</title>
<effectiveTime value="20240301120000-0500"/><recordTarget><patientRole>
<id root="2.16.840.1.113883.4.1" extension="000123456"/>
<id root="2.999.2" extension="{report.patient_id}"/>
<patient><name><given>Alex</given><family>Roe</family></name></patient></patientRole></recordTarget>
<component><structuredBody>{sections}</structuredBody></component></ClinicalDocument>"""


def sr_item(code, meaning, value):
    """A CONTAINER where `value` is a list of items, else a TEXT."""
    from pydicom import Dataset

    name, item = Dataset(), Dataset()
    name.CodeValue, name.CodingSchemeDesignator, name.CodeMeaning = code, "DCM", meaning
    item.RelationshipType, item.ConceptNameCodeSequence = "CONTAINS", [name]
    if isinstance(value, list):
        item.ValueType, item.ContentSequence = "CONTAINER", value
    else:
        item.ValueType, item.TextValue = "TEXT", value
    return item


def dicom(report, items=None, **elements):
    from pydicom import FileMetaDataset, uid

    codes = ("121109", "18834-2", "121070", "121072")
    items = items or [
        sr_item(code, title, [sr_item("121071", "Finding", text)])
        for code, (title, text) in zip(codes, sections_of(report).items(), strict=True)
    ]
    dataset, content = sr_item("18748-4", "Diagnostic Imaging Report", items), io.BytesIO()
    dataset.update(
        {
            "SpecificCharacterSet": "ISO_IR 192",
            "SOPClassUID": uid.BasicTextSRStorage,
            "SOPInstanceUID": "2.999.3",
            "AccessionNumber": report.id,
            "PatientID": report.patient_id,
            "PatientName": "Roe^Alex",
            "CompletionFlag": "COMPLETE",
            "VerificationFlag": "VERIFIED",
            **elements,
        }
    )
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.save_as(content, enforce_file_format=True)
    return content.getvalue()


def _paragraphs(report):
    sections = (f"{title}: {text}" for title, text in sections_of(report).items())
    return ["Northgate Hospital", f"MRN: {report.patient_id}", *sections, "Signed by: A. Roe, MD"]


def html(report):
    body = "".join(f"<p>\n {escape(each)}</p>" for each in _paragraphs(report))
    return f"<!DOCTYPE html><html><head><title>Roe</title></head><body>{body}</body></html>"


def rtf(report):
    body = "\\par\n".join(_paragraphs(report))
    body = "".join(c if c.isascii() else f"\\'{c.encode('cp1252').hex()}" for c in body)
    return rf"{{\rtf1\ansi\ansicpg1252{{\fonttbl{{\f0\fcharset0 Arial;}}}}\f0\fs20 {body}\par}}"


def word(report, dress=lambda document: None):
    import docx

    document, content = docx.Document(), io.BytesIO()
    letterhead, number, *body = _paragraphs(report)
    document.sections[0].header.paragraphs[0].text = f"{letterhead}\t{number}"
    for each in body:
        document.add_paragraph(each)
    dress(document)
    document.save(content)
    return content.getvalue()


def pdf(report, pages=None):
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def named(**values):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in values.items()})

    font = {
        "Type": "/Font",
        "Subtype": "/Type1",
        "BaseFont": "/Courier",
        "Encoding": "/WinAnsiEncoding",
    }
    font = named(**{key: NameObject(value) for key, value in font.items()})
    writer, content = PdfWriter(), io.BytesIO()
    for text in pages or [f"MRN: {report.patient_id}\n{free_text(report)}"]:
        page, stream = writer.add_blank_page(595, 842), DecodedStreamObject()
        shown = "".join(f"<{line.encode('cp1252').hex()}> Tj T* " for line in text.split("\n"))
        stream.set_data(f"BT /F 9 Tf 12 TL 40 800 Td {shown}ET".encode())
        page[NameObject("/Resources")] = named(Font=named(F=font))
        page.replace_contents(stream)
    writer.write(content)
    return content.getvalue()


def bundle(resources):
    entries = [{"fullUrl": f"urn:uuid:{each['id']}", "resource": each} for each in resources]
    return json.dumps({"resourceType": "Bundle", "type": "collection", "entry": entries}, indent=1)


def excel(table, dress=lambda sheet: None):
    import openpyxl

    workbook, content = openpyxl.Workbook(), io.BytesIO()
    for row in table:
        workbook.active.append(row)
    dress(workbook.active)
    workbook.save(content)
    return content.getvalue()


def parquet(values):
    import pyarrow.parquet

    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(values), content)
    return content.getvalue()


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def tgz(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, member in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(as_bytes(member))
            archive.addfile(info, io.BytesIO(as_bytes(member)))
    return content.getvalue()


def _mediqa():
    names = {"id": "study_id", "patient_id": "subject_id"}
    listed = [{names.get(k, k): v for k, v in each.items()} for each in records(REPORTS)]
    return json.dumps(listed, indent=2, ensure_ascii=False)


def _mimic():
    return zipped(
        {f"files/p00/p{r.patient_id}/s{r.id}.txt": free_text(r, "[**Name**]") for r in REPORTS}
    )


def _one_line_a_row():
    lines = [
        [r.id, r.patient_id, number, line]
        for r in REPORTS
        for number, line in enumerate(free_text(r).split("\n"), 1)
    ]
    lines.sort(key=lambda row: (row[2] > 1, -row[2]))  # As a query with no ORDER BY may give them.
    return delimited([["ORDER_PROC_ID", "PAT_MRN_ID", "LINE", "NARRATIVE"], *lines])


# The formats that hold all five fields.
FORMATS = {
    "reports.csv": lambda: delimited(rows()),
    "reports.tsv": lambda: delimited(rows(), delimiter="\t"),
    "names.csv": lambda: delimited(
        [["Accession Number", "MRN", "FINDINGS", "Background", "Conclusion"], *rows()[1:]]
    ),
    "whole.csv": lambda: delimited(
        [
            ["id", "patient_id", "Report Text"],
            *([r.id, r.patient_id, free_text(r)] for r in REPORTS),
        ]
    ),
    "reports.xlsx": lambda: excel(rows()),
    "reports.parquet": lambda: parquet(records(REPORTS)),
    "mediqa.json": _mediqa,
    "envelope.json": lambda: json.dumps({"reports": records(REPORTS)}, indent=1),
    "reports.jsonl": lambda: json_lines(records(REPORTS)),
    "mimic.zip": _mimic,
    "feed.hl7": lambda: "".join(map(oru, REPORTS)),
    "bundle.json": lambda: bundle(map(diagnostic_report, REPORTS)),
    "bulk.ndjson": lambda: json_lines(map(diagnostic_report, REPORTS)),
    "documents.hl7": lambda: "".join(map(mdm, REPORTS)),
    "documents.ndjson": lambda: json_lines(map(document_reference, REPORTS)),
    "lines.csv": _one_line_a_row,
}
# Those that are a file to a report, by suffix.
DOCUMENTS = {"xml": cda, "dcm": dicom, "html": html, "rtf": rtf, "docx": word, "pdf": pdf}


def write(path, content, compress=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(as_bytes(content)) if compress else as_bytes(content))
    return str(path)
