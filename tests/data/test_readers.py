import io
import json
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_files import (
    DOCUMENTS,
    FORMATS,
    REPORTS,
    as_bytes,
    bundle,
    delimited,
    diagnostic_report,
    excel,
    free_text,
    json_lines,
    openi,
    oru,
    records,
    rows,
    tgz,
    write,
    zipped,
)

from radsum.data.readers import read_reports
from radsum.data.settings import ReadSettings
from radsum.errors import InputError
from radsum.report import Report, Unreadable

SHARED = Path(__file__).parents[3] / "shared" / "data"
EXPECTED = records(REPORTS)
TEXT_FORMATS = [name for name in FORMATS if not name.endswith((".xlsx", ".parquet", ".zip"))]


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        return list(read_reports(write(tmp_path / name, content), ReadSettings(**options)))

    return read


@pytest.mark.parametrize("way", ["file", "gzip", "stdin", "folder", "zip"])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_records(name, way, tmp_path, monkeypatch):
    content = as_bytes(FORMATS[name]())
    path = write(tmp_path / "in" / name, content)
    if way == "gzip":
        path = write(tmp_path / f"{name}.gz", content, compress=True)
    elif way == "stdin":
        path = "-"
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    elif way == "folder":
        write(tmp_path / "in" / ".DS_Store", b"\0\1")
        write(tmp_path / "in" / "README.txt", "About these files.")
        path = str(tmp_path / "in")
    elif way == "zip":
        path = write(tmp_path / "all.zip", zipped({name: content}))
    assert records(list(read_reports(path))) == EXPECTED


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_a_document_for_each_report_gives_the_same_records(suffix, read, tmp_path, monkeypatch):
    files = {f"{report.id}.{suffix}": DOCUMENTS[suffix](report) for report in REPORTS}
    assert records(read("all.tgz", tgz(files))) == EXPECTED
    name = f"{REPORTS[0].id}.{suffix}"
    assert records(read(name, files[name])) == EXPECTED[:1]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(as_bytes(files[name]))))
    assert [report.findings for report in read_reports("-")] == [REPORTS[0].findings]


def test_formats_without_patients_give_the_same_text(read, tmp_path):
    anonymous = [{**record, "patient_id": ""} for record in EXPECTED]
    archive = tgz({f"ecgen-radiology/{r.id}.xml": openi(r) for r in REPORTS})
    assert records(read("openi.tgz", archive)) == anonymous
    for report in REPORTS:
        write(tmp_path / "texts" / f"{report.id}.txt", free_text(report))
    assert records(list(read_reports(str(tmp_path / "texts")))) == anonymous

    write(tmp_path / "train.impression.tok", "".join(f"{r.impression}\n" for r in REPORTS))
    pair = read("train.findings.tok", "".join(f"{r.findings}\n" for r in REPORTS))
    assert records(pair, ("findings", "impression")) == records(REPORTS, ("findings", "impression"))
    assert pair[1].id == "train-2"
    with pytest.raises(InputError, match="different numbers of lines"):
        read("train.findings.tok", "Clear.\n")


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_windows_text(name, read):
    text = FORMATS[name]().replace("\n", "\r\n")
    assert records(read(name, text.encode("utf-8-sig"))) == EXPECTED
    for encoding in ("cp1252", "utf-16", "utf-16-le"):
        content = text.encode(encoding)
        assert records(read(name, content, encoding=encoding)) == EXPECTED
        if not content.isascii() or encoding != "cp1252":
            with pytest.raises(InputError, match=r"not UTF-8 text.*--encoding"):
                read(name, content)


def test_tables_as_spreadsheets_save_them(read):
    header, *body = rows()
    broken = [[cell.replace(" is ", " is\r\n") for cell in row] for row in body]
    table = [["Report", "", ""], ['Chest "export'], [], header, [""] * 5, *broken, [], header]
    assert records(read("a.csv", delimited(table, delimiter=";"))) == EXPECTED
    assert records(read("a.txt", "sep=|\n" + delimited(rows(), delimiter="|"))) == EXPECTED
    assert records(read("a.xlsx", excel(table[:-1]))) == EXPECTED


def test_ids_stay_text(read):
    def padded(sheet):
        sheet["A2"].number_format = "00000"

    table = [["id", "mrn", "date", "findings"], [42, 7.0, datetime(2024, 3, 1, 9), "Clear."]]
    [report] = read("a.xlsx", excel(table, padded))
    assert (report.id, report.patient_id, report.date) == ("00042", "7", "2024-03-01")
    [report] = read("a.json", '[{"id": 12345678901234567890, "mrn": null, "findings": "Clear."}]')
    assert (report.id, report.patient_id) == ("12345678901234567890", "")
    [rounded] = read("a.csv", "id,findings\n1.23457E+11,Clear.\n")
    assert "rounded" in rounded.reason


def test_unusual_columns_are_mapped(read):
    table = "Nr,Befund,Anlass\n007,Clear.,Cough.\n"
    with pytest.raises(InputError, match="--column findings=NAME"):
        read("a.csv", table)
    columns = {"id": "nr", "findings": "Befund", "indication": "Anlass"}
    assert read("a.csv", table, columns=columns) == [Report("007", "Clear.", "Indication: Cough.")]
    with pytest.raises(InputError, match="no column 'Pat'"):
        read("a.csv", table, columns=columns | {"patient_id": "Pat"})


def test_a_report_that_begins_like_a_table_is_one_report(read):
    [report] = read("a.txt", "Roe,Alex\nFINDINGS: Cafe\u0301.\nIMPRESSION: Normal.")
    assert report.findings == "Café."
    assert [r.findings for r in read("a", "findings\nClear.\nMass.\n")] == ["Clear.", "Mass."]


def test_a_date_is_not_guessed(read):
    table = "id,date,findings\n1,01/02/2024,Clear.\n"
    assert read("a.csv", table)[0].date == "01/02/2024"
    assert read("a.csv", table, date_format="%d/%m/%Y")[0].date == "2024-02-01"


def test_a_line_break_that_ends_a_statement_is_kept(read):
    [report] = read("a.txt", "FINDINGS: No effusion\nRight pneumothorax, which is\nsmall.")
    assert report.findings == "No effusion\nRight pneumothorax, which is small."
    [report] = read("a.txt", "no effusion\nright pneumothorax")
    assert report.findings == "no effusion\nright pneumothorax"
    [report] = read("a.txt", "No evidence of\nKerley lines.")
    assert report.findings == "No evidence of Kerley lines."


def test_every_row_gives_one_item_and_no_reason_quotes_it(read):
    lines = '{"id": "a", "findings": "Clear."}\n{"secret\n[1]\n{"id": "d", "text": {"secret": 1}}\n'
    items = read("a.jsonl", lines + '{"findings": ""}\n{"secret": "secret"}\n')
    assert [item.id for item in items] == ["a", "2", "3", "d", "5", "6"]
    assert [isinstance(item, Report) for item in items] == [True, False, False, False, True, False]
    assert items[3].location.endswith("a.jsonl, line 4")
    items += read("a.csv", "id,findings,impression\n1,secret, secret,x\nsecret\n2,Clear.,\n")
    assert [type(item) for item in items[6:]] == [Unreadable, Unreadable, Report]
    assert "secret" not in repr(items)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", 'id,findings\n1,Clear.\n2,"secret\n3,Clear.\n', "line 3: a quote is not closed"),
        ("a.csv", "id,findings,Findings\n1,secret,x\n", "two columns"),
        ("a.csv", "", "no reports"),
        ("a.dat", "nr,befund\n1,secret\n", "no column is named"),
        ("a.json", '[{"findings": "a"}, {"findings": secret', "item 2: it is not valid JSON"),
        ("a.json", '{\n"findings":\n secret}', "line 3: it is not valid JSON"),
        ("a.xml", "<a>secret", "not well-formed"),
        ("a.xml", "<a>secret</a>", "not Open-i"),
        ("a.pdf", "%PDF-1.7 secret", "PDF is damaged"),
        ("a.rtf", "{\\rtf1 secret", "RTF is damaged"),
        ("a.dcm", "\0" * 128 + "DICM secret", "no reports"),
        ("a.xml", '<Bundle xmlns="http://hl7.org/fhir"><div>secret</div></Bundle>', "as JSON"),
        ("a.parquet", "PAR1 secret", "damaged"),
        ("a.txt", "FINDINGS: a.\nIMPRESSION: secret.\n" * 2, "several reports"),
    ],
)
def test_a_bad_file_is_refused_by_its_cause(name, content, cause, read):
    with pytest.raises(InputError, match=cause) as raised:
        read(name, content)
    assert name in str(raised.value)
    assert "secret" not in str(raised.value)


def test_a_bad_report_among_many_is_one_row_whose_place_names_no_patient(read):
    members = {"p10000032/s50414267.txt": b"\xff\xfe", "z/roe_20240301_7654321.csv": "id,text\n1\n"}
    first, second = read("a.zip", zipped(members))
    assert (first.id, first.location.rpartition("/")[2]) == ("50414267", "a.zip, file 1")
    assert second.location.endswith("file 2 (roe_20240301_#.csv), line 2")


def test_hl7_sections_by_code_with_framing_and_escapes(read, caplog):
    segments = [
        "\x0bMSH|^~\\&|||||20240301||ORU^R01|1|P|2.3",
        "PID|1||0042~99",
        "OBR|1|7||||||||||||||||||||||||",
        "OBX|1|FT|71046&GDT||\\H\\Left\\N\\ effusion.\\.br\\"
        "L4\\L5 fused.~Clear.\\.sp99999999999\\||||||C",
        "OBX|2|ED|PDF||abc",
        "OBX|3|TX|71046&IMP||Effusion.\r\x1c",
    ]
    stray = oru(REPORTS[0]).replace("\rOBX|3|", "\rstray\rOBX|3|")
    report, broken = read("feed", "\r".join(segments) + stray)
    assert (report.id, report.patient_id, report.status) == ("7", "0042", "corrected")
    assert report.findings == "Left effusion.\nL4\\L5 fused.\nClear."
    assert report.impression == "Effusion."
    assert "belongs to neither" in broken.reason
    assert not caplog.records


def test_fhir_text_from_observations_or_the_narrative(read):
    bare = diagnostic_report(REPORTS[0], presentedForm=None, conclusion="Effusion.")
    linked = {"subject": {"reference": "urn:uuid:p1"}, "result": [{"reference": "Observation/o"}]}
    resources = [
        {"resourceType": "Patient", "id": "p1"},
        {"resourceType": "Observation", "id": "o", "valueString": "Left effusion."},
        bare | linked | {"status": "amended", "effectiveDateTime": "2024-03-01T10:00:00Z"},
        bare | {"text": {"div": "<div><h2>Findings</h2><p>Left <b>effusion</b>.</p></div>"}},
        bare | {"presentedForm": [{"contentType": "application/pdf", "url": "Binary/1"}]},
        bare | {"subject": 5},
    ]
    first, second, pdf, invalid = read("a.json", bundle(resources))
    assert (first.patient_id, first.status, first.date) == ("p1", "corrected", "2024-03-01")
    assert first.findings == second.findings == "Left effusion."
    assert first.impression == "Effusion."
    assert "not in this input" in pdf.reason
    assert "not a valid FHIR" in invalid.reason


def test_an_addendum_joins_the_findings_only_for_drafting(read):
    [report] = read("a.txt", "FINDINGS: Clear.\nIMPRESSION: Normal.\nADDENDUM: Rib fracture.")
    assert (report.findings, report.impression) == ("Clear.", "Normal.")
    assert report.with_addendum().findings == "Clear.\nRib fracture."


@pytest.mark.skipif(not SHARED.exists(), reason="needs Open-i's own files in ../shared")
def test_openi_files():
    reports = {report.id: report for report in read_reports(str(SHARED / "openi-xml"))}
    assert len(reports) == 10
    assert [name for name, report in reports.items() if not report.findings] == ["1002", "1014"]
    for name, report in reports.items():
        xml = (SHARED / "openi-xml" / f"{name}.xml").read_text().replace("XXXX", "____")
        assert f'"IMPRESSION">{report.impression}<' in " ".join(xml.split())
        assert not report.findings or f'"FINDINGS">{report.findings}<' in " ".join(xml.split())
        assert report.background.startswith("Indication: ")


_CELL = st.text(st.sampled_from('ab ,;"|\t\n\r\\é'), max_size=12).map("a{}b".format)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(_CELL, min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_any_cell_reads_alike_from_csv_and_json(tmp_path_factory, cells, delimiter):
    folder = tmp_path_factory.getbasetemp()
    reports = [replace(REPORTS[0], findings=cell) for cell in cells]
    table = write(
        folder / "any.csv", delimited(rows(reports), delimiter=delimiter, lineterminator="\r\n")
    )
    lines = write(folder / "any.jsonl", json_lines(records(reports)))
    assert list(read_reports(table)) == list(read_reports(lines))
    assert [r.findings.split() for r in read_reports(table)] == [cell.split() for cell in cells]


_WHOLE = {name: as_bytes(make()) for name, make in FORMATS.items()}
_WHOLE |= {f"1.{suffix}": as_bytes(make(REPORTS[0])) for suffix, make in DOCUMENTS.items()}
_WHOLE["openi.tgz"] = tgz({"1.xml": openi(REPORTS[0])})


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.sampled_from(list(_WHOLE)), st.integers(0, 9999), st.binary(max_size=4), st.booleans())
def test_a_damaged_file_never_crashes(tmp_path_factory, name, where, noise, cut_short):
    content = _WHOLE[name]
    at = len(content) * where // 10_000
    damaged = content[:at] + (b"" if cut_short else noise + content[at + 2 :])
    try:
        items = list(read_reports(write(tmp_path_factory.getbasetemp() / name, damaged)))
    except InputError as error:
        assert "Cough" not in str(error)  # noqa: PT017
    else:
        assert all(isinstance(item.id, str) for item in items)
        assert "Cough" not in json.dumps([getattr(item, "reason", "") for item in items])
