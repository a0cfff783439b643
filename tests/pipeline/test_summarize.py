import itertools
import json

import pytest
from sites import MARKER, marked_reports, write_reports

import radsum
from radsum.inference.batch import CHUNK

FIELDS = [
    "id",
    "impression",
    "source",
    "observations",
    "evidence",
    "review",
    "control",
    "model_version",
]


@pytest.fixture
def model(trained, monkeypatch):
    monkeypatch.setenv("RADSUM_HOME", str(trained.home))
    return radsum.load()


def test_every_input_row_gets_an_output_row_in_order(trained):
    lines = [
        json.dumps({"id": "b", "findings": "Large right pneumothorax."}),
        f'{{"id": "broken", "findings": "{MARKER}',
        json.dumps({"id": "empty", "findings": "", "background": MARKER}),
        json.dumps({"id": "a", "findings": "Lungs clear.", "addendum": "Left rib fracture."}),
    ]
    done = trained.radsum("summarize", "-", "--model", "1", stdin="\n".join(lines))
    first, broken, empty, last = map(json.loads, done.stdout.splitlines())
    assert list(first) == list(last) == FIELDS
    assert (first["id"], first["observations"]["Pneumothorax"]) == ("b", "positive")
    assert (last["id"], last["observations"]["Fracture"]) == ("a", "positive")
    assert "line 2" in broken["error"]
    assert empty == {"id": "empty", "error": "stdin, line 3: no findings", "model_version": 1}
    assert "2 of 4" in done.stderr
    assert MARKER not in done.stdout + done.stderr


def test_a_trace_has_the_served_impression(model):
    reports = list(marked_reports("structured", 30))
    served = [row["impression"] for row in model.summarize(reports)]
    assert served == [row["impression"] for row in model.bundle.trace(reports)]


def test_a_closed_pipe_is_quiet(trained, tmp_path):
    path = write_reports(tmp_path / "many.jsonl", marked_reports("narrative", 5 * CHUNK))
    with trained.start("summarize", path) as process:
        assert "impression" in json.loads(process.stdout.readline())
        process.stdout.close()
        assert process.stderr.read() == ""


def test_an_absent_model_or_file_is_named(trained):
    assert "99" in trained.radsum("summarize", "narrative.jsonl", "--model", "99", code=2).stderr
    assert "absent.csv" in trained.radsum("summarize", "absent.csv", code=2).stderr


def test_reports_are_read_one_chunk_ahead(model):
    numbers = itertools.count()
    rows = model.summarize({"id": number, "findings": "Clear lungs."} for number in numbers)
    assert next(rows)["id"] == "0"
    assert next(numbers) == CHUNK


def test_reports_in_memory_are_read_as_a_files_are(model, tmp_path):
    record = {"study_id": 7, "Findings": "Small left pleural\n  effusion since XXXX."}
    (tmp_path / "one.jsonl").write_text(json.dumps(record))
    (from_file,) = model.summarize(tmp_path / "one.jsonl")
    assert list(model.summarize([record])) == [from_file]
    assert list(model.summarize([radsum.Report("7", record["Findings"])])) == [from_file]
    with pytest.raises(radsum.InputError, match="Report 1 is neither"):
        list(model.summarize(["Clear lungs."]))
