"""An exclusion and a killed run, through the whole DAG on tiny models."""

import shutil
from contextlib import suppress

import psutil
from pydantic import ValidationError
from registry_kit import radsum
from servers import wait_for
from sites import MARKER, Site

from radsum.data.dataset import Dataset, load_split
from radsum.registry import models
from radsum.registry.tracking.reuse import STEPS, find_finished


def latest_dataset(workspace):
    for stored in sorted(workspace.scan(STEPS), key=lambda each: -each.modified):
        with suppress(ValidationError):
            finished = find_finished(workspace, stored.key.removeprefix(STEPS))
            return Dataset.model_validate(finished.result)
    raise AssertionError("No run has prepared its data.")


def patients(workspace, dataset):
    splits = dataset.sources["narrative"]
    stored = (splits.train, splits.validation, splits.test)
    return [report.patient_id for split in stored for report in load_split(workspace, split)]


def holds_reports(folder):
    return any(MARKER.encode() in each.read_bytes() for each in folder.rglob("*") if each.is_file())


def kill_if_reports_are_in(folder, command):
    """As a power cut would: no process gets to clean up."""
    processes = [command, *command.children(recursive=True)]

    def send(signal):
        for each in processes:
            with suppress(psutil.NoSuchProcess):
                signal(each)

    send(psutil.Process.suspend)
    found = holds_reports(folder)
    send(psutil.Process.kill if found else psutil.Process.resume)
    return found


def test_a_run_leaves_out_an_excluded_patient_and_the_next_clears_what_a_kill_left(
    trained, tmp_path, monkeypatch
):
    site = Site(shutil.copytree(trained.folder, tmp_path / "site"), {})
    monkeypatch.setenv("RADSUM_HOME", str(site.home))
    store, scratch = site.store(), site.home / "scratch"
    before = patients(store.workspace, models.dataset_of(store, models.champion(store)))
    answer = radsum("lineage", "--patient", before[0]).stdout
    assert answer.startswith("Yes. The champion trained on them.")
    assert radsum("exclude", "--patient", f"{before[0]}x").exception.exit_code == 2
    assert "radsum-summarizer-narrative" in radsum("exclude", "--patient", before[0]).stdout

    with site.start("run", "config.yaml") as process:
        assert any("prepare: done" in line for line in process.stderr)
        wait_for(lambda: kill_if_reports_are_in(scratch, psutil.Process(process.pid)), 600)
    after = patients(store.workspace, latest_dataset(store.workspace))
    assert set(before) - set(after) == {before[0]}
    assert holds_reports(scratch)
    assert "leftover" in radsum("gc").stdout

    shutil.rmtree(site.home / "workspace" / "lineage")
    assert "Restore lineage/" in site.radsum("run", "config.yaml", code=1).stderr
    assert "Restore lineage/" in radsum("audit").stdout
    assert not holds_reports(scratch)
