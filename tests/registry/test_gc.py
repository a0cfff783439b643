import json
import threading
import time

import pytest
from registry_kit import SETTINGS, build, exit_code, fork, offer, patient, pipeline, radsum, version

from radsum.errors import RadsumError
from radsum.promotion.audit import audit
from radsum.registry import models
from radsum.registry.gc import collect, find_garbage
from radsum.runs.run import finish_run, start_run


def test_it_shows_then_frees_only_what_is_old_and_not_spared(store_for_long_test):
    store = store_for_long_test
    past = pipeline("past", patients="a").champion
    rejected = version("rejected", patients="r")
    offer(rejected, passed=False)
    present, challenger = pipeline("present").champion, version("challenger", patients="c")
    offer(challenger, "manual")
    for ref in (rejected, present):
        store.workspace.write(f"outputs/{ref.digest}/test.json", b"[]")
    store.client.delete_run(models.record_of(store, rejected).origin.step_run)
    assert find_garbage(store, 1) == []

    shown = json.loads(radsum("gc", "--keep-days", 0, "--json").stdout)
    assert {row["name"] for row in shown if row["kind"] not in ("checkpoint", "step result")} == {
        *("radsum-ensemble version 2", "radsum-summarizer-a version 2"),
        f"blobs/{models.trained_on(store, rejected)[0].digest}",
        f"outputs/{rejected.digest}/test.json",
    }
    assert json.loads(radsum("gc", "--keep-days", 0, "--yes", "--json").stdout) == shown
    assert find_garbage(store, 0) == store.workspace.list("checkpoints/") == []

    with pytest.raises(RadsumError, match="gone"):
        models.fetch(store, rejected)
    assert audit(store).mismatches == []
    assert "It failed the gate" in radsum("lineage", 2).stdout
    assert "freed" in radsum("lineage", "--patient", patient("r")).stdout
    assert (version("past", patients="a"), version("present")) == (past, present)
    rebuilt = version("rejected", patients="r")
    assert (models.fetch(store, rebuilt) / "weights.bin").read_text() == "rejected"


def test_a_running_run_keeps_the_old_work_that_it_reused(embedded):
    old = version("old", patients="o")
    version("newer")
    run = start_run(SETTINGS)
    assert build(run, "old", patients="o") == old
    collect(embedded, 0, print)
    assert offer(old).decision == "promoted"
    finish_run(run, None)
    assert audit(embedded).mismatches == []


def test_a_step_that_starts_during_a_collection_waits_and_does_the_work_again(embedded):
    old, rebuilt = version("old", patients="o"), []
    version("newer")
    rerun = threading.Thread(target=lambda: rebuilt.append(pipeline("old", patients="o")))

    def show(garbage):
        assert str(old) in [each.name for each in garbage]
        rerun.start()
        time.sleep(1)

    collect(embedded, 0, show)
    rerun.join()
    assert (rebuilt[0].decision, rebuilt[0].champion.version) == ("promoted", 3)
    assert audit(embedded).mismatches == []


def test_collecting_again_and_again_during_runs_harms_nothing(store, tmp_path):
    version("b", patients="b")
    version("c")

    def runs():
        try:
            assert [pipeline(name, patients=name).decision for name in "ab"] == ["promoted"] * 2
        finally:
            (tmp_path / "done").touch()

    runner = fork(runs)
    while not (tmp_path / "done").exists():
        collect(store, 0, print)
        time.sleep(0.4)
    assert exit_code(runner) == 0
    assert audit(store).mismatches == []
