import json
from dataclasses import replace

import pytest
from click.testing import CliRunner
from sites import MARKER, marked_reports, write_reports

from radsum.cli.reports.evaluate import evaluate
from radsum.errors import InputError

QUICK = ["--set", "evaluation.bertscore.enabled=false"]
REPORTS = list(marked_reports("structured", 30, seed=7))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RADSUM_HOME", str(tmp_path / "home"))
    write_reports(tmp_path / "reports.jsonl", REPORTS)
    write_reports(tmp_path / "predictions.jsonl", reversed(REPORTS))

    def invoke(*arguments):
        return CliRunner().invoke(evaluate, ["reports.jsonl", *arguments], catch_exceptions=False)

    return invoke


def test_predictions_are_scored_with_no_registry(run, tmp_path):
    result = run("--predictions", "predictions.jsonl", "--html", "page.html", *QUICK)
    assert "ROUGE-L 1.000 1.000 to 1.000" in " ".join(result.stdout.split())
    assert MARKER not in result.output + (tmp_path / "page.html").read_text()
    assert not (tmp_path / "home").exists()


def test_training_reports_give_baselines_and_a_warning_where_they_overlap(run, tmp_path):
    training = [*marked_reports("structured", 40, seed=8), replace(REPORTS[0], patient_id="")]
    write_reports(tmp_path / "train.jsonl", training)
    result = run("--predictions", "predictions.jsonl", "--train", "train.jsonl", "--json", *QUICK)
    systems = json.loads(result.stdout)["groups"][0]["systems"]
    assert list(systems) == ["predictions", "constant", "nearest"]
    assert "--train holds 1 of these 30 reports" in result.stderr


def test_reports_that_cannot_be_references_are_left_out_and_counted(run, tmp_path):
    unfit = [replace(REPORTS[0], drafted_by="radsum"), replace(REPORTS[1], impression="")]
    write_reports(tmp_path / "reports.jsonl", unfit + REPORTS[2:])
    result = run("--predictions", "predictions.jsonl", "--json", *QUICK)
    assert json.loads(result.stdout)["groups"][0]["reports"] == 28
    assert "1 left out, the first at reports.jsonl, line 1: drafted by a model" in result.stderr
    write_reports(tmp_path / "reports.jsonl", unfit)
    with pytest.raises(InputError, match=r"no report can be scored.*line 2: no impression"):
        run("--predictions", "predictions.jsonl", *QUICK)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--predictions predictions.jsonl --model 1", "not both"),
        ("--train reports.jsonl", "goes with --predictions"),
        ("--predictions absent.jsonl", "absent.jsonl: no such file"),
        ("--html absent/page.html", "no folder absent"),
        ("--set summarizer.epochs=1", "only evaluation and labeler settings"),
        ("--set evaluation.resample=500", "Did you mean evaluation.resamples"),
    ],
)
def test_bad_arguments_are_explained(run, arguments, message):
    with pytest.raises(InputError, match=message):
        run(*arguments.split())


def test_the_champion_is_scored_and_its_training_reports_are_warned_of(trained):
    result = trained.radsum("evaluate", "narrative.jsonl", "--model", "1", "--json", *QUICK)
    evaluation = json.loads(result.stdout)
    assert {"served", "beam", "far", "nearest"} <= evaluation["groups"][0]["systems"].keys()
    assert "Warning: Version 1 trained on" in result.stderr
    assert MARKER not in result.stdout + result.stderr
