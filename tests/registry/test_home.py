"""A RADSUM_HOME that was copied, moved or restored, and what a kill leaves in one."""

import os
import shutil
import signal

import pytest
from registry_kit import (
    MARKER,
    SETTINGS,
    assert_champion_is,
    exit_code,
    fork,
    judge,
    pipeline,
    radsum,
    step,
    version,
)

from radsum import api
from radsum.errors import RadsumError
from radsum.promotion.audit import audit
from radsum.promotion.decisions import decide
from radsum.registry import models
from radsum.registry.artifacts import scratch_folder
from radsum.registry.store import Store
from radsum.runs.run import finish_run, start_run
from radsum.storage.digests import file_digests
from radsum.storage.workspace import FolderWorkspace, home_path


@pytest.fixture
def copy(tmp_path, monkeypatch):
    def copied(how=shutil.copytree, **options):
        how(tmp_path / "home", tmp_path / "a cöpy", **options)
        monkeypatch.setenv("RADSUM_HOME", str(tmp_path / "a cöpy"))
        return Store.open()

    return copied


def test_a_copy_frees_trains_and_promotes_without_touching_the_original(embedded, copy, tmp_path):
    pipeline("one")
    second = version("two")
    version("three")
    store = copy()
    decide(embedded, second, judge(second), "automatic")
    before = file_digests(tmp_path / "home")

    assert str(second) in radsum("gc", "--keep-days=0", "--yes").stdout
    assert pipeline("one").decision == "unchanged"
    assert_champion_is(store, pipeline("four").candidate)
    assert file_digests(tmp_path / "home") == before
    assert_champion_is(embedded, second)


def test_a_copy_of_a_trained_home_drafts_from_its_own_files(trained, tmp_path, monkeypatch):
    home = shutil.copytree(trained.home, tmp_path / "restored")
    monkeypatch.setenv("RADSUM_HOME", str(home))
    before, store = file_digests(trained.home / "artifacts"), Store.open()
    assert radsum("gc", "--keep-days=0", "--yes").exit_code == 0
    assert next(api.summarize([{"findings": "Small left pleural effusion."}]))["impression"]
    assert (audit(store).mismatches, audit(store).unverified) == ([], [])
    shutil.rmtree(models.fetch(store, models.champion(store)))
    assert audit(store).mismatches
    assert file_digests(trained.home / "artifacts") == before


def test_a_moved_home_reuses_its_work_and_mlflow_finds_its_files(embedded, copy, tmp_path):
    first = pipeline("one").champion
    store = copy(shutil.move)
    assert pipeline("one").decision == "unchanged"
    assert_champion_is(store, first)
    places = [
        store.client.get_model_version_download_uri(first.name, "1"),
        *(run.info.artifact_uri for run in store.client.search_runs([store.experiment_id])),
    ]
    assert all(place.startswith(home_path().as_uri()) for place in places)
    assert not (tmp_path / "home").exists()


def test_a_copy_without_weights_is_not_clean(embedded, copy):
    pipeline("one")
    store = copy(ignore=shutil.ignore_patterns("weights.bin"))
    assert "radsum-ensemble version 1: files/weights.bin was removed." in audit(store).mismatches
    shutil.rmtree(home_path() / "artifacts")
    assert "has no record.json" in audit(Store.open()).mismatches[-1]


@pytest.mark.parametrize("writable", [True, False])
def test_a_copy_that_is_named_by_its_database_alone_uses_its_own_files(
    embedded, tmp_path, monkeypatch, writable
):
    first = pipeline("one").champion
    other = shutil.copytree(tmp_path / "home", tmp_path / "other")
    before = file_digests(other)
    # Permissions don't bind root.
    monkeypatch.setattr(os, "access", lambda _, mode: writable or mode != os.W_OK)
    store = Store(f"sqlite:///{other}/mlflow.db", FolderWorkspace(other / "workspace"))
    assert models.fetch(store, first).is_relative_to(other)
    assert (file_digests(other) != before) == writable


def test_a_database_that_lies_in_no_home_keeps_its_paths(embedded, tmp_path, monkeypatch):
    first = pipeline("one").champion
    (tmp_path / "artifacts").mkdir()
    moved = shutil.move(tmp_path / "home" / "mlflow.db", tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{moved}")
    assert_champion_is(Store.open(), first)


def test_a_copy_that_links_to_the_originals_artifacts_is_refused(embedded, copy, tmp_path):
    (tmp_path / "big disk").mkdir()
    (tmp_path / "home" / "artifacts").symlink_to(tmp_path / "big disk")
    pipeline("one")
    with pytest.raises(RadsumError, match="Replace the link with a copy"):
        models.champion(copy(symlinks=True))


@pytest.mark.parametrize("then", ["its end", "the next run", "gc"])
def test_the_reports_that_a_killed_step_left_are_cleared(embedded, then):
    def work(step):
        (step.scratch / "train.jsonl").write_text(MARKER)
        os.kill(os.getpid(), signal.SIGKILL)

    run, scratch = start_run(SETTINGS), home_path() / "scratch"
    assert exit_code(fork(lambda: step(run, "train", work))) == -signal.SIGKILL
    (scratch / "tmp_of_0_3_0").mkdir()
    (scratch / "tmp_of_0_3_0" / "train.jsonl").write_text(MARKER)
    assert radsum("gc").stdout.count("leftover") == len(list(scratch.glob("*/train.jsonl"))) == 2

    with scratch_folder() as in_use:
        {
            "its end": lambda: finish_run(run, "Killed."),
            "the next run": lambda: start_run(SETTINGS),
            "gc": lambda: radsum("gc", "--yes"),
        }[then]()
        assert list(scratch.glob("*/")) == [in_use]
    assert list(scratch.iterdir()) == []
