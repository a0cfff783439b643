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
    indication, comparison = report.background.removeprefix("Indication: ").split(" Comparison: ")
    findings = textwrap.fill(report.findings.replace("____", blank), 70, break_on_hyphens=False)
    return (
        f"      FINAL REPORT\nINDICATION:  {indication}\n\nCOMPARISON: {comparison}\n\n"
        f"FINDINGS:\n{findings}\n\nConclusion: {report.impression}\n\nSigned by: A. Roe, MD\n"
    )


def openi(report):
    indication, comparison = report.background.removeprefix("Indication: ").split(" Comparison: ")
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
}


def write(path, content, compress=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(as_bytes(content)) if compress else as_bytes(content))
    return str(path)
