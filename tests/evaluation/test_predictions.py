import pytest

from radsum.data.settings import ReadSettings
from radsum.errors import InputError
from radsum.evaluation.predictions import read_predictions
from radsum.report import Report

REPORTS = [
    Report("007", "Findings.", file="reports.csv", position="row 2"),
    Report("12", "Findings.", file="reports.csv", position="row 3"),
]
FIRST = b'{"id": "007", "impression": "zqmarker"}\n'


def read(tmp_path, name, content, reports=REPORTS):
    (tmp_path / name).write_bytes(content)
    return read_predictions(tmp_path / name, reports)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.jsonl", b'{"id": 12, "impression": "B,\\nb"}\n\n{"id": "007", "impression": "A"}'),
        ("p.CSV", b'\xef\xbb\xbfID,Impression\r\n12,"B,\nb"\r\n007,A\r\n'),
        ("p.txt", b'Export\nAccession;Conclusion\n12;"B, b"\n007;A\n'),
        (
            "p.json",
            b'[{"study_id": 12, "text": "Clear.\\nOPINION: B, b"}, {"id": "007", "summary": "A"}]',
        ),
    ],
)
def test_predictions_are_matched_by_id_in_any_order(tmp_path, name, content):
    assert read(tmp_path, name, content) == (["A", "B, b"], [])


@pytest.mark.parametrize(
    "content",
    ["Nr,Urteil\n007,é\n12,B\n".encode("utf-16"), "id,impression\n007,é\n12,B\n".encode()],
)
def test_the_reports_settings_apply_where_the_predictions_need_them(tmp_path, content):
    (tmp_path / "p.csv").write_bytes(content)
    settings = ReadSettings(encoding="utf-16", columns={"id": "Nr", "impression": "Urteil"})
    assert read_predictions(tmp_path / "p.csv", REPORTS, settings).impressions == ["é", "B"]


def test_a_refused_report_counts_as_empty_and_a_spare_prediction_is_left_out(tmp_path):
    content = FIRST + b'{"id": "12", "error": "too long"}\n{"id": "x", "impression": "C"}'
    impressions, warnings = read(tmp_path, "p.jsonl", content)
    assert impressions == ["zqmarker", ""]
    assert [warning[:19] for warning in warnings] == ["1 predictions match", "1 predictions are e"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "p.jsonl",
            FIRST,
            "no prediction for 1 of the 2 reports; the first is at reports.csv, row 3",
        ),
        ("p.jsonl", FIRST * 2, "line 2: repeats the id"),
        ("p.jsonl", FIRST + b'{"id": "zqmarker', "line 2: the line is not valid JSON"),
        ("p.jsonl", b"[" * 100_000, "line 1: the line is not valid JSON"),
        ("p.jsonl", b'{"impression": "zqmarker"}', "line 1: has no `id`"),
        ("p.jsonl", b'{"id": "zqmarker", "impression": null}', "line 1: has no `impression`"),
        ("p.jsonl", b'{"id": "1", "impression": "%s"}' % (b"a" * 20_001), "longer than 20,000"),
        ("p.jsonl", "zqmarker".encode("utf-16"), "is not UTF-8"),
        ("p.csv", b"id,impression\n007,zqmarker, and more\n", "line 2: the row has more or fewer"),
        ("p.csv", b'id,impression\n007,"zqmarker\n', "line 2: a quote is not closed"),
        ("p.csv", b"id,impression\n007\n", "line 2: the row has more or fewer"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_named_with_its_place_and_no_text(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(tmp_path, name, content)
    assert name in str(caught.value)
    assert "zqmarker" not in str(caught.value)


def test_reports_that_share_an_id_cannot_be_matched(tmp_path):
    twin = Report("007", "Other.", file="reports.csv", position="row 9")
    with pytest.raises(InputError, match=r"row 9: has the same id as reports\.csv, row 2"):
        read(tmp_path, "p.jsonl", FIRST, [REPORTS[0], twin])
