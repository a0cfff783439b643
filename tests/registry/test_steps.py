"""The step harness, and the models that it stores."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from registry_kit import MARKER, SETTINGS, exit_code, fork, part, pipeline, step, version

from radsum.errors import InputError, RadsumError
from radsum.registry import models
from radsum.registry.pyfunc_model import Drafter
from radsum.registry.relocation import local_path
from radsum.registry.store import Store
from radsum.runs.run import finish_run, start_run

A_DRAFT = {"review": [], "control": False, "model_version": 1}
LOAD = """
import json, sys
sys.modules["radsum"] = None
import mlflow.pyfunc
model = mlflow.pyfunc.load_model("models:/radsum-ensemble@champion")
print(json.dumps(model.predict([{"id": "r", "findings": "Clear.", "background": "Cough."}])))
"""


def children(store, run):
    query = f"tags.`mlflow.parentRunId` = '{run.id}'"
    return store.client.search_runs([store.experiment_id], query, order_by=["start_time"])


def test_a_step_runs_again_only_if_its_settings_inputs_or_code_change(embedded):
    run, calls = start_run(SETTINGS), []

    def work(step):
        calls.append(step.identity)
        step.log_metrics({"loss (mean)": 0.25})
        return len(calls)

    same = {"settings": {"a": {"b": 1}, "c": 2}, "inputs": {"train": "abc"}}
    assert step(run, "train", work, **same) == 1
    assert step(run, "train", work, **same | {"settings": {"c": 2, "a": {"b": 1}}}) == 1
    changes = [{"settings": {}}, {"inputs": {"train": "abd"}}, {"code": []}, {"reuse": False}]
    assert [step(run, "train", work, **same | change) for change in changes] == [2, 3, 4, 5]

    first, reused, *_, last = children(embedded, run)
    assert reused.data.params == {"a.b": "1", "c": "2", "input.train": "abc"}
    assert reused.data.metrics == {"loss _mean_": 0.25}
    assert reused.data.tags["radsum.reused_from"] == first.info.run_id
    embedded.client.delete_run(last.info.run_id)
    assert step(run, "train", work, **same) == 6


@pytest.mark.parametrize(
    ("error", "recorded"),
    [(ValueError(MARKER), "ValueError at"), (InputError("a.csv: no rows"), "a.csv: no rows")],
)
def test_a_failure_is_recorded_without_a_librarys_message(embedded, tmp_path, error, recorded):
    def work(step):
        (step.scratch / "rows").write_text(MARKER)
        raise error

    run = start_run(SETTINGS)
    with pytest.raises(type(error)):
        step(run, "train", work)
    (failed,) = children(embedded, run)
    assert failed.info.status == "FAILED"
    assert failed.data.tags["radsum.failure"].startswith(recorded)
    assert not any(MARKER.encode() in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())
    assert step(run, "train", lambda step: 7) == 7


def test_a_run_keeps_its_first_failure_and_ends_a_killed_step(embedded):
    run = start_run(SETTINGS)
    assert exit_code(fork(lambda: step(run, "train", lambda step: os._exit(9)))) == 9
    finish_run(run, "The cause.")
    finish_run(run, "The pipeline failed.")
    assert embedded.client.get_run(run.id).data.tags["radsum.failure"] == "The cause."
    assert [child.info.status for child in children(embedded, run)] == ["KILLED"]


def test_parallel_steps_can_be_the_first_to_open_the_store(embedded, tmp_path, monkeypatch):
    monkeypatch.setenv("RADSUM_HOME", str(tmp_path / "new"))
    monkeypatch.chdir(tmp_path)
    racers = [fork(lambda: part(start_run(SETTINGS), "radsum-router", "w")) for _ in range(4)]
    assert list(map(exit_code, racers)) == [0] * 4
    assert models.resolve(Store.open(), "challenger", "radsum-router").version == 1
    assert len(models.versions(Store.open())) == 1
    assert not (tmp_path / "mlruns").exists()


def test_only_a_part_that_passes_its_checks_becomes_challenger(embedded):
    run = start_run(SETTINGS)
    good = part(run, "radsum-router", "good")
    bad = part(run, "radsum-router", "bad", passed=False)
    assert models.resolve(embedded, "challenger", "radsum-router") == good
    assert [check.passed for check in models.checks_of(embedded, bad)] == [False]
    assert models.champion(embedded, "radsum-router") is None


def test_mlflow_alone_loads_the_champion_and_a_rerun_makes_no_version(store, tmp_path):
    first = pipeline("one")
    assert (first.decision, pipeline("one").decision) == ("promoted", "unchanged")
    assert [each.version for each in models.versions(store)] in ([1] * 3, ["1"] * 3)
    env = {
        k: v for k, v in os.environ.items() if k.startswith("MLFLOW_TRACKING") or k == "no_proxy"
    }
    env |= {"MLFLOW_TRACKING_URI": store.uri, "MLFLOW_DISABLE_TELEMETRY": "true"}
    loaded = subprocess.check_output([sys.executable, "-c", LOAD], cwd=tmp_path, env=env)
    assert json.loads(loaded) == [{"id": "r", "impression": "one|Clear.|Cough."} | A_DRAFT]


def test_the_pyfunc_gives_a_row_for_each_row_and_quotes_none_in_an_error(embedded):
    drafter = Drafter(local_path(models.location(embedded, version("w"))))
    frame = pd.DataFrame([{"findings": "A.", "id": 0}, {"id": 5, "background": "B."}])
    assert drafter.draft(frame) == [
        {"id": "0", "impression": "w|A.|"} | A_DRAFT,
        {"id": "5", "error": "no findings", "model_version": 1},
    ]
    many = drafter.draft([{"findings": "A.", "addendum": "Mass."}] * 300)
    assert (many[-1]["id"], many[-1]["impression"]) == ("300", "w|A.\nMass.|")
    for rows in ([MARKER], [{"text": MARKER}], [{"findings": [MARKER]}]):
        with pytest.raises(ValueError, match="Row 1") as refused:
            drafter.draft(rows)
        assert MARKER not in str(refused.value)


def test_weights_are_stored_once_verified_in_place_and_refused_once_changed(embedded):
    ref = version("w")
    weights = models.fetch(embedded, ref) / "weights.bin"
    assert weights.samefile(models.fetch(embedded, *models.parts_of(embedded, ref)) / weights.name)
    weights.write_text("x")
    with pytest.raises(RadsumError, match="don't match its digest"):
        models.fetch(embedded, ref)
    with pytest.raises(ValueError, match="don't match its digest"):
        Drafter(weights.parents[1])


def test_a_damaged_download_is_fetched_again(served):
    ref = part(start_run(SETTINGS), "radsum-router", "w")
    (models.fetch(served, ref) / "weights.bin").write_text("x")
    assert (models.fetch(served, ref) / "weights.bin").read_text() == "w"


@pytest.mark.parametrize("wanted", ["champion", "challenger", "7", "0", "9" * 30, "a'b", ""])
def test_an_absent_version_is_bad_input(embedded, wanted):
    with pytest.raises(InputError, match="radsum models"):
        models.resolve(embedded, wanted)


def test_the_server_needs_sign_in_and_errors_hide_the_password(served, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_USERNAME")
    monkeypatch.delenv("MLFLOW_TRACKING_PASSWORD")
    for uri in (served.uri, served.uri.replace("//", "//admin:password1234@")):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        with pytest.raises(RadsumError, match="sign-in failed") as refused:
            models.champion(Store.open())
        assert "password1234" not in str(refused.value)
