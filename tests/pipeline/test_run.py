"""The whole DAG on tiny random models."""

import json
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from sites import MARKER, Site, marked_reports, write_reports

SOURCES = ("structured", "narrative", "unknown")
TRAINED = ["reader", "writer", "predictor", "router", *(f"summarizer-{name}" for name in SOURCES)]
PARTS = ["pretrained", *TRAINED]


def steps_of(site, run_id):
    client = site.mlflow()
    experiment = client.get_run(run_id).info.experiment_id
    nested = client.search_runs([experiment], f"tags.mlflow.parentRunId = '{run_id}'")
    return {run.info.run_name: run for run in nested}


def all_runs(site):
    client = site.mlflow()
    return client.search_runs([each.experiment_id for each in client.search_experiments()])


def new_site(folder, config):
    site = Site(folder, config)
    site.write_source("narrative", 120)
    return site


def training_processes(process):
    """Waits until two steps train side by side, and gives every process under the command."""
    waiting = {"summarizer-narrative: started", "reader: started"}
    while waiting:
        waiting.discard(next(process.stderr).strip())
    return psutil.Process(process.pid).children(recursive=True)


def process_of(site, step):
    lines = max(site.home.glob("runs/*/events.jsonl")).read_text().splitlines()
    return psutil.Process(next(e["process"] for e in map(json.loads, lines) if e["text"] == step))


def test_a_first_run_records_every_step_and_promotes(trained):
    assert trained.first["outcome"]["decision"] == "promoted"
    assert trained.mlflow().get_run(trained.first["run_id"]).info.status == "FINISHED"
    steps = steps_of(trained, trained.first["run_id"])
    training = {"pretrain", *TRAINED}
    assert set(steps) == training | {"prepare", "assemble", "evaluate", "register", "promote"}
    assert {run.info.status for run in steps.values()} == {"FINISHED"}
    for name in (*training, "prepare", "evaluate"):
        assert steps[name].data.params, name
        assert steps[name].data.metrics, name
    assert trained.versions() >= {(f"radsum-{name}", 1) for name in ("ensemble", *PARTS)}


def test_the_mlflow_model_gives_the_commands_impressions(trained, tmp_path):
    reports = [*marked_reports("structured", 6, seed=1), *marked_reports("narrative", 6, seed=1)]
    path = write_reports(tmp_path / "new.jsonl", reports)
    rows = list(map(json.loads, trained.radsum("summarize", path).stdout.splitlines()))
    code = """
import json, sys
sys.modules["radsum"] = None  # It must need no radsum.
import mlflow, pandas
model = mlflow.pyfunc.load_model("models:/radsum-ensemble@champion")
table = pandas.read_json("new.jsonl", lines=True)[["id", "findings", "background"]]
print(json.dumps(list(pandas.DataFrame(model.predict(table))["impression"])))
"""
    env = trained.env | {"MLFLOW_TRACKING_URI": f"sqlite:///{trained.home / 'mlflow.db'}"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env)
    assert json.loads(printed) == [row["impression"] for row in rows]
    assert len({row["impression"] for row in rows}) > 2


def test_an_unchanged_rerun_trains_nothing_and_makes_no_version(trained):
    before = trained.versions()
    done = trained.radsum("run", "config.yaml")
    assert trained.versions() == before
    for name in (*TRAINED, "assemble", "evaluate"):
        assert f"{name}: reused" in done.stderr
    for shown in ("ROUGE-L", "nearest training report", "Verdict: unchanged", "radsum summarize"):
        assert shown in done.stdout
    assert "kfp" not in done.stdout + done.stderr


def test_new_reports_in_a_small_source_repeat_neither_pretraining_nor_the_base(retrained):
    again = {name for name, version in retrained.versions() if version > 1}
    assert {"radsum-summarizer-narrative", "radsum-ensemble"} <= again
    assert not again & {"radsum-pretrained", "radsum-summarizer-structured", "radsum-writer"}


def test_what_a_run_stores_says_its_format(retrained):
    kinds = (
        *(f"workspace/{folder}/*" for folder in ("ledger", "steps", "lineage/members")),
        *(f"artifacts/*/artifacts/{name}.json" for name in ("*", "*/record", "*/files/manifest")),
    )
    for kind in kinds:
        formats = {
            json.loads(path.read_bytes()).get("format") for path in retrained.home.glob(kind)
        }
        assert formats == {2 if "ledger" in kind else 1}, kind


def test_patient_text_stays_in_the_workspace(retrained):
    blobs = (path for path in (retrained.home / "workspace").rglob("*") if path.is_file())
    assert any(MARKER.encode() in path.read_bytes() for path in blobs)
    assert retrained.places_with_the_marker() == []
    assert not retrained.writes_the_marker_for_others()


def test_a_failed_step_shows_its_cause_and_fails_the_run(tmp_path, tiny_config):
    site = new_site(tmp_path, tiny_config)
    with (tmp_path / "narrative.jsonl").open("a") as file:
        file.write(f'{{"id": "{MARKER}", "findings": "{MARKER}"}}\n' * 100)
    error = site.radsum("run", "config.yaml", code=2).stderr
    assert "prepare: failed" in error
    assert "narrative" in error.partition("Error: ")[2]
    assert "Traceback" not in error
    assert [run.info.status for run in all_runs(site)] == ["FAILED", "FAILED"]
    assert site.places_with_the_marker() == []


@pytest.fixture(scope="module")
def single(tmp_path_factory, tiny_config):
    config = tiny_config | {"pretrain": {"enabled": False}}
    return new_site(tmp_path_factory.mktemp("single"), config)


@pytest.mark.parametrize(
    ("victim", "sent", "code", "message"),
    [
        ("command", signal.SIGINT, 130, "Interrupted."),
        ("summarizer-narrative", signal.SIGKILL, 1, "The step summarizer-narrative was killed"),
        ("reader", signal.SIGKILL, 1, "The step reader was killed"),
    ],
)
@pytest.mark.skipif(shutil.which("nvidia-smi"), reason="With a GPU, steps run one at a time.")
def test_a_stopped_run_says_so_and_leaves_nothing_running(
    single, monkeypatch, victim, sent, code, message
):
    command = ("run", "config.yaml", "--set", "summarizer.epochs=1000")
    command += ("--set", "reader.epochs=1000")
    monkeypatch.setitem(single.env, "OMP_NUM_THREADS", "2")
    # As in a terminal: a shell's background jobs ignore SIGINT.
    with single.start(
        *command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        children = training_processes(process)
        (process if victim == "command" else process_of(single, victim)).send_signal(sent)
        error = process.stderr.read()
    assert process.returncode == code
    assert message in error
    assert "Traceback" not in error
    assert not psutil.wait_procs(children, timeout=2)[1]
    assert "RUNNING" not in [run.info.status for run in all_runs(single)]
    newest = json.loads(single.radsum("runs", "--json").stdout)[0]
    assert message in newest["cause"]
    assert victim in ("command", newest["step"])


def test_one_source_through_the_python_api_with_no_venv_on_the_path(single):
    (single.folder / "kfp.py").write_text("raise SystemExit('a file of the user')")
    code = """
import json, radsum
result = radsum.run("config.yaml", settings={"evaluation.resamples": 100})
rows = list(radsum.summarize([{"findings": "Large left pneumothorax."}, radsum.Report("b", "")]))
print(json.dumps([result.outcome.decision, rows, [each.version for each in radsum.versions()]]))
"""
    env = single.env | {"PATH": "/usr/bin:/bin", "OMP_NUM_THREADS": "2"}  # So side by side.
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=single.folder, env=env)
    decision, (draft, refusal), versions = json.loads(printed)
    assert (decision, versions) == ("promoted", [1])
    assert (draft["source"], draft["observations"]["Pneumothorax"]) == ("narrative", "positive")
    assert refusal == {"id": "b", "error": "report 2: no findings", "model_version": 1}
    names = {
        f"radsum-{n}" for n in ("summarizer-narrative", "reader", "writer", "predictor", "ensemble")
    }
    assert {name for name, _ in single.versions()} == names
