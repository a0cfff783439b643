"""`radsum runs`."""

import json

from registry_kit import SETTINGS, build, offer, radsum
from released_store import RELEASED, unpack

from radsum.data.dataset import Dataset
from radsum.registry.artifacts import scratch_folder
from radsum.registry.tracking.machine import OWNER_VARIABLE
from radsum.registry.tracking.run import PARENT_TAG, TrackedRun
from radsum.runs import listing
from radsum.runs.lifecycle import note_if_not_due, note_verdict
from radsum.runs.run import finish_run, start_run
from radsum.storage.workspace import home_path


def listed(*options):
    result = radsum("runs", "--json", *options)
    assert result.exit_code == 0, result.exception
    return json.loads(result.stdout)


def judged(weights, **verdict):
    run = start_run(SETTINGS)
    note_verdict(run, offer(build(run, weights), **verdict))
    finish_run(run, None)


def in_step(store, name):
    run = start_run(SETTINGS)
    return run, TrackedRun.start(store, name, {}, {PARENT_TAG: run.id})


def test_each_outcome_is_listed_with_its_version_and_cause(embedded, monkeypatch):
    assert listed() == []
    judged("one")
    judged("one")
    judged("two", passed=False)
    judged("three", approval="manual")
    assert listed()[0]["cause"] == "It passed the gate, and awaits approval."
    judged("three")
    run = start_run(SETTINGS)
    note_if_not_due(run, Dataset(sources={}, base_source="a", retrain=False, retrain_reason="Few."))
    finish_run(run, None)
    run, step = in_step(embedded, "prepare")
    step.finish("Bad\ndata.")
    finish_run(run, "Bad\ndata.")
    finish_run(in_step(embedded, "pretrain")[0], "Out of memory.")
    with scratch_folder() as owner:
        monkeypatch.setenv(OWNER_VARIABLE, str(owner))
        in_step(embedded, "evaluate")
        assert listed()[0]["outcome"] == "running"

    runs = listed()[::-1]
    assert [(run["outcome"], run["version"], run["step"]) for run in runs] == [
        ("promoted", 1, None),
        ("unchanged", 1, None),
        ("rejected", 2, None),
        ("waiting for approval", 3, None),
        ("promoted", 3, None),
        ("not due", None, None),
        ("failed", None, "prepare"),
        ("killed", None, "pretrain"),
        ("killed", None, "evaluate"),
    ]
    assert runs[2]["cause"] == "It failed the gate: rouge."
    assert runs[3]["cause"].startswith("No longer waiting.")
    assert runs[5]["cause"].endswith("Few.")
    assert [run["seconds"] is None for run in runs] == [False] * 8 + [True]
    assert "In prepare. Bad data.\n" in radsum("runs").stdout


def test_a_step_is_not_blamed_for_the_one_beside_it(embedded):
    run, failed = in_step(embedded, "reader")
    TrackedRun.start(embedded, "writer", {}, {PARENT_TAG: run.id})
    failed.finish("Bad examples.")
    finish_run(run, "Bad examples.")
    finish_run(in_step(embedded, "writer")[0], "Out of memory.", "reader")
    blamed = [(run["outcome"], run["step"]) for run in listed()]
    assert blamed == [("killed", "reader"), ("failed", "reader")]


def test_it_pages_and_asks_for_no_more_than_it_lists(embedded, monkeypatch):
    ids = [TrackedRun.start(embedded, "pipeline", {}, {}).id for _ in range(7)][::-1]
    monkeypatch.setattr(listing, "_PAGE", 2)
    assert [run["run_id"] for run in listed("--all")] == ids
    searches, search = [], embedded.client.search_runs
    vars(embedded.client)["search_runs"] = lambda *a, **k: searches.append(a) or search(*a, **k)
    assert [run.run_id for run in listing.list_runs(embedded, 3)] == ids[:3]
    assert len(searches) == 3  # Two pages, and the steps of all.
    assert "older runs" in radsum("runs", "--limit=6").stderr


def test_the_runs_of_an_earlier_release_have_their_verdicts(embedded):
    unpack(RELEASED / "0.3.0.tar.xz", home_path())
    first = listed()[-1]
    assert (first["outcome"], first["version"]) == ("waiting for approval", 1)
    assert first["cause"].startswith("No longer waiting.")
