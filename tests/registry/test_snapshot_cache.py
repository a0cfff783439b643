"""`prepare` reads its files again only when something that decides its result has changed."""

import json

import pytest
from registry_kit import SCORES, offer, radsum, step
from sites import write_reports

from radsum.data.dataset import load_split
from radsum.data.sample.reports import sample_reports
from radsum.drafting import RECORD_DAYS
from radsum.monitoring.recorder import Recorder
from radsum.registry.refs import Candidate
from radsum.runs.config.settings import RunSettings
from radsum.runs.run import start_run
from radsum.steps import prepare as module
from radsum.steps.register import register
from radsum.storage.workspace import BLOBS

REPORTS = sample_reports("narrative", 80)


@pytest.fixture
def prepare(embedded, tmp_path, monkeypatch):
    """Gives the dataset, and whether the files were read."""
    reads, original = [], module.take_snapshot
    monkeypatch.setattr(module, "take_snapshot", lambda *a: reads.append(1) or original(*a))
    monkeypatch.setattr(module, "champion_drift", lambda *_: None)

    def prepared(reports=REPORTS, **data):
        reads.clear()
        data["sources"] = {"a": str(write_reports(tmp_path / "a.jsonl", reports))}
        return module.prepare(start_run(RunSettings(data=data))), bool(reads)

    return prepared


def promote_a_model_of(dataset):
    def work(step):
        (step.scratch / "weights.bin").write_text(dataset.sources["a"].train.digest)
        return step.log_ensemble(step.scratch, parts=[], dataset=dataset, trained_on=())

    run = start_run(RunSettings(data={}))
    offer(register(run, step(run, "assemble", work, Candidate, reuse=False), SCORES))


def test_unchanged_files_are_not_read_for_a_champion_that_learned_them(prepare, embedded):
    options = {"retrain": {"on_new_reports": 1}}
    first, was_read = prepare(**options)
    assert was_read
    assert prepare(**options) == (first, False)
    promote_a_model_of(first)
    again, was_read = prepare(**options)
    assert (again.sources, again.retrain, was_read) == (first.sources, False, False)
    runs = embedded.client.search_runs([embedded.experiment_id], "run_name = 'prepare'")
    assert [run.data.metrics["a.train"] for run in runs] == [first.sources["a"].train.count] * 3

    promote_a_model_of(prepare(REPORTS[1:], **options)[0])
    assert prepare(**options)[1]


def test_an_exclusion_a_draft_a_changed_suite_or_a_damaged_snapshot_is_noticed(
    prepare, embedded, tmp_path
):
    suite = tmp_path / "suite.json"
    suite.write_text('{"expectations": []}')

    def read_again():
        dataset, was_read = prepare(expectations=str(suite))
        assert was_read
        return dataset.sources["a"]

    first, second = list(load_split(embedded.workspace, read_again().train))[:2]
    radsum("exclude", "--report", first.id, "--reason=Asked.")
    assert first not in load_split(embedded.workspace, read_again().train)

    recorder = Recorder(embedded, RECORD_DAYS)
    row = {"impression": "Normal.", "source": "a", "control": False, "model_version": 1}
    recorder.add(second, row)
    recorder.flush()
    assert read_again().drafted == 1

    rule = {"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "id"}}
    suite.write_text(json.dumps({"expectations": [rule]}))
    test = read_again().test
    embedded.workspace.write(BLOBS + test.digest, b"")
    assert len(list(load_split(embedded.workspace, read_again().test))) == test.count
