"""`submit` and `schedule`, through kfp's client, against the stand-in."""

import json
from pathlib import Path

import pytest
from cluster.standins import Kubeflow, serving

from radsum.errors import InputError
from radsum.pipelines.kubeflow.schedule import kubeflow_cron

TOKEN = "zqxtoken"
CONFIG = """
data: {sources: {main: "s3://reports/main/"}}
cluster:
  endpoint: ENDPOINT
  namespace: radiology
  token_file: token
  image: radsum:1
  service_account: trainer
  defaults:
    env: {MLFLOW_TRACKING_URI: "http://mlflow.test", RADSUM_WORKSPACE: "s3://workspace"}
"""
SUBMIT, SCHEDULE = ("submit", "team/config.yaml"), ("schedule", "team/config.yaml")


@pytest.fixture
def kubeflow(cluster, monkeypatch):
    monkeypatch.setattr("radsum.pipelines.kubeflow.submit._POLL_SECONDS", (0, 0))
    server = Kubeflow(TOKEN)
    for kind in ("experiments", "pipelines"):
        server.add(kind, display_name="radsum", namespace="another-team")
    with serving(server) as server.url:
        Path("team").mkdir()
        Path("team/config.yaml").write_text(CONFIG.replace("ENDPOINT", server.url))
        Path("team/token").write_text(f"{TOKEN}\n")
        yield server


def crons(kubeflow):
    return [
        (each["trigger"]["cron_schedule"]["cron"], each["status"])
        for each in kubeflow.stored["recurringruns"]
        if each["display_name"] == "radsum"
    ]


def test_submit_runs_a_version_in_the_namespace_and_uploads_only_what_changed(cluster, kubeflow):
    shown = json.loads(cluster(*SUBMIT, "--json").stdout)
    (run,), (version,) = kubeflow.stored["runs"], kubeflow.stored["versions"]
    assert shown == {
        "run_id": run["run_id"],
        "version_id": version["pipeline_version_id"],
        "state": "PENDING",
        "url": f"{kubeflow.url}/#/runs/details/{run['run_id']}",
    }
    assert kubeflow.find("experiments", run["experiment_id"])["namespace"] == "radiology"
    assert kubeflow.find("pipelines", version["pipeline_id"])["namespace"] == "radiology"
    assert run["service_account"] == "trainer"
    settings = json.loads(run["runtime_config"]["parameters"]["settings"])
    assert settings["data"]["sources"] == {"main": "s3://reports/main/"}

    cluster(*SUBMIT)
    assert len(kubeflow.stored["versions"]) == 1
    cluster(*SUBMIT, "--image", "radsum:2")
    counts = {kind: len(stored) for kind, stored in kubeflow.stored.items() if stored}
    assert counts == {"experiments": 2, "pipelines": 2, "versions": 2, "runs": 3}


@pytest.mark.parametrize(("end", "code"), [("SUCCEEDED", 0), ("FAILED", 1), ("CANCELED", 1)])
def test_waiting_outlasts_an_outage_and_ends_as_the_run_does(cluster, kubeflow, end, code):
    kubeflow.states = ["PENDING", "RUNNING", "CANCELING", end]
    kubeflow.faults = [("GET", "/runs/.+", (500, {"message": "The database is away"}))] * 2
    done = cluster(*SUBMIT, "--wait", code=code)
    assert f": {end.lower()}. " in done.stdout
    assert done.stderr.count("The database is away") == 2
    assert not kubeflow.states


@pytest.mark.parametrize(
    ("answer", "code", "message"),
    [
        ((401, {}), 1, "sign-in failed"),
        ((302, ""), 1, "sign-in failed"),
        ((403, {"message": f"User {TOKEN} is not authorized"}), 1, "User *** is not authorized"),
        ((400, {"message": "Invalid filter"}), 2, "can't list pipelines: HTTP 400. Invalid filter"),
        ((404, "<html>"), 1, "HTTP 404"),
        ((200, "<html>"), 2, "not the address of its API"),
    ],
)
def test_a_refusal_is_explained_and_never_shows_the_token(cluster, kubeflow, answer, code, message):
    kubeflow.faults = [("GET", "/pipelines", answer)]
    error = cluster(*SUBMIT, code=code).stderr
    assert message in error
    assert TOKEN not in error
    assert len(kubeflow.requests) == 1


def test_a_read_is_tried_again_but_a_run_is_never_started_twice(cluster, kubeflow):
    kubeflow.faults = [("GET", "/pipelines", (503, "")), ("POST", "/runs", (503, ""))]
    assert "can't create run: HTTP 503" in cluster(*SUBMIT, code=1).stderr
    assert not kubeflow.stored["runs"]


def test_the_token_may_come_from_a_variable(cluster, kubeflow, monkeypatch):
    without_file = (*SCHEDULE, "--list", "--set", "cluster.token_file=null")
    monkeypatch.delenv("RADSUM_KUBEFLOW_TOKEN", raising=False)
    assert "sign-in failed" in cluster(*without_file, code=1).stderr
    monkeypatch.setenv("RADSUM_KUBEFLOW_TOKEN", TOKEN)
    assert "no schedule named radsum" in cluster(*without_file).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("submit", "--sample", "--image=a"), "--endpoint or cluster.endpoint"),
        ((*SUBMIT, "--source=b=reports.csv"), "reports.csv: no pod can read this"),
        ((*SUBMIT, "--set=cluster.defaults.env.RADSUM_WORKSPACE=/data"), "must be s3://"),
        ((*SUBMIT, "--set=cluster.defaults=null"), "cluster.defaults"),
        ((*SUBMIT, "--set=cluster.token_file=absent"), "absent: No such file"),
        ((*SUBMIT, "--set=cluster.token_file=team/config.yaml"), "a token and nothing else"),
        ((*SCHEDULE, "--cron=0 2 * *"), "five fields"),
        ((*SCHEDULE, "--list", "--remove"), "one of --cron"),
    ],
)
def test_what_could_not_work_is_refused_before_any_request(cluster, kubeflow, arguments, message):
    assert message in cluster(*arguments, code=2).stderr
    assert not kubeflow.requests


def test_a_server_that_is_gone_is_named(cluster):
    with serving(None) as url:
        pass
    error = cluster("schedule", "--list", "--endpoint", url, code=1).stderr
    assert f"Kubeflow at {url} can't list experiments: no answer" in error


def test_one_schedule_is_made_kept_replaced_and_removed(cluster, kubeflow):
    experiment = kubeflow.add("experiments", display_name="radsum", namespace="radiology")
    inside = {"experiment_id": experiment["experiment_id"]}
    for number in range(5):  # Ours comes on the third page.
        kubeflow.add("recurringruns", display_name=f"other {number}", status="ENABLED", **inside)

    assert "0 2 * * 0" in cluster(*SCHEDULE, "--cron", "0 2 * * 0").stdout
    first = kubeflow.stored["recurringruns"][-1]
    assert crons(kubeflow) == [("0 0 2 * * 0", "ENABLED")]
    assert (first["max_concurrency"], first["no_catchup"]) == ("1", True)
    assert first["service_account"] == "trainer"

    cluster(*SCHEDULE, "--cron", "0 2 * * 0")
    (listed,) = json.loads(cluster(*SCHEDULE, "--list", "--json").stdout)
    assert (listed["id"], listed["cron"]) == (first["recurring_run_id"], "0 2 * * 0")

    cluster(*SCHEDULE, "--cron", "0 2 * * 0", "--set", "cluster.service_account=null")
    assert kubeflow.stored["recurringruns"][-1]["service_account"] == "default-editor"
    assert kubeflow.most_enabled == len(crons(kubeflow)) == 1

    assert "removed" in cluster(*SCHEDULE, "--remove").stdout
    assert (crons(kubeflow), len(kubeflow.stored["recurringruns"])) == ([], 5)


def test_a_run_in_progress_is_neither_ended_nor_overlapped(cluster, kubeflow):
    cluster(*SCHEDULE, "--cron", "@weekly")
    (first,) = kubeflow.stored["recurringruns"]
    made_by = {key: first[key] for key in ("experiment_id", "recurring_run_id")}
    for state in ("SUCCEEDED", "FAILED", "RUNNING"):
        run = kubeflow.add("runs", state=state, **made_by)
    cluster(*SCHEDULE, "--cron", "@weekly")
    assert run["run_id"] in cluster(*SCHEDULE, "--cron", "@daily", code=1).stderr
    assert crons(kubeflow) == [("@weekly", "ENABLED")]
    cluster(*SCHEDULE, "--remove")
    assert run["state"] == "RUNNING"
    assert "still going" in cluster(*SCHEDULE, "--cron", "@daily", code=1).stderr


@pytest.mark.parametrize("fault", [("POST", "/recurringruns"), ("DELETE", ""), ("POST", ":enable")])
def test_an_update_that_fails_part_way_is_finished_by_the_same_command(cluster, kubeflow, fault):
    cluster(*SCHEDULE, "--cron", "@weekly")
    kubeflow.faults = [(*fault, (500, {"message": "Internal"}))]
    cluster(*SCHEDULE, "--cron", "@daily", code=1)
    cluster(*SCHEDULE, "--cron", "@daily")
    assert (crons(kubeflow), kubeflow.most_enabled) == ([("@daily", "ENABLED")], 1)


@pytest.mark.parametrize(
    ("cron", "sent"),
    [
        ("30 2 * * SUN", "0 30 2 * * sun"),
        ("*/15 01-5,22 1 jan-jun 1-5/2", "0 */15 01-5,22 1 jan-jun 1-5/2"),
        ("0 30 2 * * 0", "0 30 2 * * 0"),
    ],
)
def test_a_cron_line_gains_kubeflows_seconds(cron, sent):
    assert kubeflow_cron(cron) == sent


@pytest.mark.parametrize(
    "cron", ["", "0 24 * * *", "0 2 * * 7", "0 2 0 * *", "0 5-2 * * *", "*/0 * * * *", "* " * 6]
)
def test_a_bad_cron_line_is_refused(cron):
    with pytest.raises(InputError, match="--cron"):
        kubeflow_cron(cron)
