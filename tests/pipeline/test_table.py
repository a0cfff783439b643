"""`summarize --output`, the `source` field and the control group, with a stand-in model."""

import csv
import json
from collections import Counter
from types import SimpleNamespace

import pytest
from registry_kit import MARKER, radsum

from radsum.cli.reports.table import as_text
from radsum.data.holdout import is_control
from radsum.data.settings import DataSettings
from radsum.data.splits import hashed_part
from radsum.drafting import Model
from radsum.report import Report


def rows_from(reports, source=None):
    return [{"id": r.id, "impression": r.findings, "source": source or "routed"} for r in reports]


NEW = SimpleNamespace(sources=["ct", "xr"], summarize=rows_from)
OLD = SimpleNamespace(
    sources=["ct", "xr"],
    summarize=lambda reports: rows_from(reports),
    trace=lambda *given: [row | {"stages": {}, "candidates": []} for row in rows_from(*given)],
)


@pytest.mark.parametrize("bundle", [NEW, OLD])
def test_a_source_picks_the_summarizer_and_an_unknown_one_is_an_error(bundle):
    reports = [{"findings": "Clear.", "Source": name} for name in ("xr", "", MARKER, "ct")]
    xr, routed, refused, ct = Model(1, bundle).summarize(reports)
    assert [row["source"] for row in (xr, routed, ct)] == ["xr", "routed", "ct"]
    assert list(xr) == list(routed)
    assert refused["error"] == "its source is not one of the model's: ct, xr"


def test_the_control_group_is_a_share_of_each_held_out_split():
    settings = DataSettings(test_share=0.3, control_share=0.25)
    reports = (Report("", "", patient_id=str(number)) for number in range(10_000))
    control = (each for each in reports if is_control(each, dict(settings.control)))
    parts = Counter(hashed_part(each, settings, with_test=True) for each in control)
    assert parts == pytest.approx({"validation": 250, "test": 750}, rel=0.15)


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@A1", "\t1", " =1", "\uff1d1"])
def test_no_cell_is_a_formula(cell):
    assert as_text(cell).startswith("'")
    assert as_text("a;=1\n-2") == "a;'=1\n'-2"
    assert as_text("T4-5 = 3 mm; -5 HU") == "T4-5 = 3 mm; -5 HU"


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.setattr("radsum.api.load", lambda model: Model(3, NEW))
    path = tmp_path / "in.csv"
    path.write_text('id,Findings,=Ward,Impression\n007,=cmd|a,"Süd, ""B""",Old.\n8,,@x,\n')
    return path


def test_the_table_has_a_row_for_each_report_with_the_users_columns(export, tmp_path):
    kept = ("--keep", "=Ward", "--keep", "findings", "--keep", "Impression")
    done = radsum("summarize", export, "--output", tmp_path / "out.csv", *kept)
    assert (done.exit_code, done.stdout) == (0, ""), done.exception
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert first == {
        "id": "007",
        "impression": "'=cmd|a",
        "review": "",
        "control": json.dumps(is_control(Report("007", ""), dict(DataSettings().control))),
        "source": "routed",
        "error": "",
        "model_version": "3",
        "'=Ward": 'Süd, "B"',
        "findings": "'=cmd|a",
        "input_Impression": "Old.",
    }
    assert ("no findings" in second["error"], second["'=Ward"]) == (True, "'@x")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--keep", "id"], "needs --output"),
        (["--output", "out.xlsx"], "end in .csv"),
        (["--output", "in.csv"], "must not be the input"),
        (["--output", "out.csv", "--keep", "bed"], "no report has the column 'bed'"),
    ],
)
def test_a_bad_option_writes_nothing(export, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in str(radsum("summarize", export, *options).exception)
    assert list(tmp_path.iterdir()) == [export]
