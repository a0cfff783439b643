"""How `start`, a failing step and `finish` leave MLflow and the webhook on a cluster."""

import json
import signal
import uuid
from types import SimpleNamespace

import pytest
from cluster.standins import serving
from sites import MARKER

from radsum.components.finish import finish
from radsum.components.start import start
from radsum.components.wire import call
from radsum.data.dataset import Dataset
from radsum.errors import RadsumError
from radsum.registry.refs import ModelRef, Outcome, Verdict
from radsum.registry.store import Store
from radsum.registry.tracking.run import PARENT_TAG, TrackedRun
from radsum.runs.lifecycle import note_if_not_due, note_verdict
from radsum.runs.run import Run
from radsum.runs.webhook import Ending, announce

SETTINGS = json.dumps({"data": {"sources": {"main": "s3://reports"}}})
MODEL = ModelRef(name="radsum-ensemble", version=7, digest="0")


class Pipeline:
    def __init__(self, folder):
        self.id, self.page = str(uuid.uuid4()), folder / "page"
        self.posts, self.answers = [], []

    def webhook(self, request):
        self.posts.append(json.loads(request.body))
        return self.answers.pop(0) if self.answers else 200, ""

    def start(self, settings=SETTINGS):
        self.encoded = start.python_func(settings, self.id, str(self.page))
        self.run = Run.model_validate_json(self.encoded)

    def fail(self, error):
        def train(run: Run):
            raise error

        with pytest.raises(SystemExit):
            call(train, run=self.encoded)

    def decide(self, decision):
        verdict = Verdict(candidate=MODEL, baseline=None, checks=(), passed=True)
        fields = {"candidate": MODEL, "champion": MODEL, "verdict": verdict, "reason": "Why."}
        note_verdict(self.run, Outcome(decision=decision, **fields))

    def finish(self, state):
        finish.python_func(self.id, SimpleNamespace(state=state))

    def recorded(self):
        store = Store.open()
        run = store.client.get_run(self.run.id)
        return run.info.status, store.workspace.exists(f"running/{self.run.id}"), run.data.tags


@pytest.fixture
def pipeline(tmp_path, monkeypatch):
    pipeline, handler = Pipeline(tmp_path), signal.getsignal(signal.SIGTERM)
    with serving(pipeline.webhook) as url:
        monkeypatch.setenv("RADSUM_WEBHOOK_URL", f"{url}/zqxsecret")
        monkeypatch.setenv("RADSUM_WEBHOOK_EVENTS", "failure,verdict")
        monkeypatch.setenv("RADSUM_KUBEFLOW_UI", "https://kubeflow.test")
        monkeypatch.setenv("RADSUM_MLFLOW_UI", "https://mlflow.test")
        yield pipeline
    signal.signal(signal.SIGTERM, handler)


@pytest.mark.parametrize("state", ["SUCCEEDED", "COMPLETE", "RUNNING"])
def test_a_run_whose_step_was_retried_ends_well_and_links_both_ways(pipeline, state):
    pipeline.start()
    pipeline.fail(RadsumError("Interrupted."))
    assert pipeline.recorded()[:2] == ("RUNNING", True)
    pipeline.decide("promoted")
    pipeline.decide("unchanged")
    pipeline.finish(state)
    status, running, tags = pipeline.recorded()
    assert (status, running) == ("FINISHED", False)
    kubeflow, mlflow = (
        f"https://kubeflow.test/#/runs/details/{pipeline.id}",
        pipeline.page.read_text(),
    )
    assert kubeflow in tags["mlflow.note.content"]
    experiment = Store.open().experiment_id
    assert mlflow == f"https://mlflow.test/#/experiments/{experiment}/runs/{pipeline.run.id}"
    assert pipeline.posts == [
        {
            "event": "verdict",
            "decision": "promoted",
            "text": f"radsum: radsum-ensemble version 7: promoted. Why.\n{mlflow}\n{kubeflow}",
            "kubeflow_run": pipeline.id,
            "kubeflow_url": kubeflow,
            "mlflow_run": pipeline.run.id,
            "mlflow_url": mlflow,
        }
    ]


def test_a_failure_is_recorded_and_announced_without_patient_text(pipeline, capsys):
    pipeline.start()
    for name in ("router", "predictor", "router"):
        child = TrackedRun.start(Store.open(), name, {}, {PARENT_TAG: pipeline.run.id})
    child.finish()
    pipeline.fail(ValueError(MARKER))
    pipeline.finish("FAILED")
    status, running, tags = pipeline.recorded()
    assert (status, running) == ("FAILED", False)
    assert tags["radsum.failure"].startswith(
        "The run failed. The step predictor was killed, or lost its node. "
        "The last error was in train: ValueError at "
    )
    (post,) = pipeline.posts
    assert (post["event"], tags["radsum.failure"] in post["text"]) == ("failure", True)
    assert MARKER not in f"{tags}{post}{capsys.readouterr()}"

    pipeline.decide("rejected")  # After "Retry" in Kubeflow.
    pipeline.finish("SUCCEEDED")
    status, _, tags = pipeline.recorded()
    assert (status, "radsum.failure" in tags) == ("FINISHED", False)


def test_a_start_that_is_tried_again_leaves_one_run_open(pipeline):
    pipeline.start()
    first = pipeline.run
    pipeline.start()
    note_if_not_due(
        pipeline.run, SimpleNamespace(fall="", retrain=False, retrain_reason="No drift.")
    )
    pipeline.finish("RUNNING")
    assert (pipeline.recorded()[0], pipeline.posts) == ("FINISHED", [])
    pipeline.run = first
    assert pipeline.recorded()[:2] == ("FAILED", False)


def test_a_run_that_never_opened_is_announced(pipeline, capsys):
    with pytest.raises(SystemExit, match="2"):
        pipeline.start('{"sead": 1}')
    assert "Did you mean seed?" in capsys.readouterr().err
    pipeline.finish("FAILED")
    assert "could not be opened" in pipeline.posts[0]["text"]


def test_a_failure_is_announced_while_mlflow_is_down(pipeline, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with serving(lambda request: (503, "")) as url:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        with pytest.raises(SystemExit, match="1"):
            pipeline.finish("FAILED")
    assert f"could not be closed. MLflow at {url}" in pipeline.posts[0]["text"]


@pytest.mark.parametrize(
    ("events", "answers", "posts", "message"),
    [("failure", [], 0, ""), ("verdict", [503], 2, ""), ("verdict", [404], 1, "HTTP 404")],
)
def test_the_webhook_never_changes_the_result(
    pipeline, monkeypatch, capsys, events, answers, posts, message
):
    monkeypatch.setenv("RADSUM_WEBHOOK_EVENTS", events)
    pipeline.answers = list(answers)
    pipeline.start()
    pipeline.decide("rejected")
    pipeline.finish("SUCCEEDED")
    assert (pipeline.recorded()[0], len(pipeline.posts)) == ("FINISHED", posts)
    said = capsys.readouterr().err
    assert said.partition("not delivered: ")[2].rstrip(".\n") == message
    assert "zqxsecret" not in said


def test_a_fall_in_acceptance_is_announced_though_nothing_is_trained(pipeline, monkeypatch):
    monkeypatch.setenv("RADSUM_WEBHOOK_EVENTS", "failure,verdict,acceptance")
    pipeline.start()
    dataset = Dataset(sources={}, base_source="main", retrain=False, fall="Acceptance fell.")
    note_if_not_due(pipeline.run, dataset)
    pipeline.finish("SUCCEEDED")
    (post,) = pipeline.posts
    assert (post["event"], post["mlflow_run"]) == ("acceptance", pipeline.run.id)
    assert post["text"].startswith("radsum: Acceptance fell.")


def test_a_webhook_that_is_gone_is_never_named(pipeline, monkeypatch, capsys, caplog):
    with serving(None) as url:
        monkeypatch.setenv("RADSUM_WEBHOOK_URL", f"{url}/zqxsecret")
    monkeypatch.setattr("urllib3.Retry.sleep", lambda *_: None)
    caplog.set_level("INFO", "urllib3.connectionpool")
    announce(Ending(event="failure", text="The run failed."))
    said = capsys.readouterr().err + caplog.text
    assert "not delivered: ConnectionError" in said
    assert "zqxsecret" not in said
