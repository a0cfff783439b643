import json
from dataclasses import replace
from datetime import timedelta, timezone

import pytest
from registry_kit import (
    MARKER,
    SETTINGS,
    ensemble,
    judge,
    offer,
    part,
    patient,
    pipeline,
    prepare,
    radsum,
    version,
)
from sites import marked_reports, write_reports

from radsum.data.dataset import Split, load_split
from radsum.errors import RadsumError
from radsum.promotion.decisions import promote
from radsum.registry import models
from radsum.registry.artifacts import opened
from radsum.registry.ledger import Ledger
from radsum.registry.patients.exclusions import exclusion_filter
from radsum.registry.patients.index import KEY_VARIABLE
from radsum.report import Report
from radsum.runs.config.settings import RunSettings
from radsum.runs.run import start_run
from radsum.steps.prepare import prepare as prepare_step


def listed(*arguments):
    rows = json.loads(radsum(*arguments, "--json").stdout)
    return [f"{row['name'].removeprefix('radsum-')} {row['version']}" for row in rows]


def test_every_view_leads_from_the_ensemble_to_what_made_it(embedded, tmp_path, monkeypatch):
    monkeypatch.setenv("RADSUM_IMAGE", "radsum@sha256:feed")
    ref = version("one")
    promote(embedded, ref, judge(ref), "<script>Reviewed</script>")
    radsum("lineage", "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    origin = models.record_of(embedded, ref).origin
    facts = [
        *("radsum-summarizer-a", "radsum-pretrained", "abc123", "radsum@sha256:feed", "Reviewed"),
        *(origin.pipeline_run, origin.code, models.trained_on(embedded, ref)[0].digest),
    ]
    for view in (page, *(radsum("lineage", *form).stdout for form in ([], ["--json"], ["--card"]))):
        assert [fact for fact in facts if fact not in view] == []
    assert "<script>" not in page
    card = radsum("lineage", "--card").stdout
    assert r"\<script\>Reviewed" in card
    assert "| rouge | passed |" in card
    assert "1 of 1 checks passed" in radsum("lineage").stdout
    assert "radsum-pretrained" in str(radsum("lineage", "--name", "pretrained").exception)
    for empty in ([""], ["--at", ""]):
        assert radsum("lineage", *empty).exception.exit_code == 2
    assert page.count("<path ") == 2


def test_every_view_gives_each_sources_dates_and_count_by_split(embedded, tmp_path):
    reports = list(marked_reports("narrative", 90))
    dates = [*(f"2025-03-{1 + number % 28:02}" for number in range(80)), *[MARKER] * 10]
    dated = [replace(report, date=date) for report, date in zip(reports, dates, strict=True)]
    undated = [replace(report, date="") for report in marked_reports("structured", 60)]
    paths = {"east": dated, "west": undated}
    sources = {name: str(write_reports(tmp_path / f"{name}.jsonl", r)) for name, r in paths.items()}
    run = start_run(RunSettings(data={"sources": sources}))
    dataset = prepare_step(run)
    ensemble(run, "w", [], dataset)
    train = dataset.sources["east"].train
    days = [each.date for each in load_split(embedded.workspace, train) if each.date != MARKER]
    span = f"{min(days)} to {max(days)}, and {train.count - len(days)} undated"
    embedded.workspace.delete(f"blobs/{train.digest}")  # As `gc` may.

    radsum("lineage", 1, "--html", tmp_path / "page.html")
    assert f"<td>{train.count} reports, {span}</td>" in (tmp_path / "page.html").read_text()
    assert f"| east | training | {train.count} | {span} |" in radsum("lineage", 1, "--card").stdout
    tree, as_json = radsum("lineage", 1).stdout, radsum("lineage", 1, "--json").stdout
    assert f"east, training: {train.count} reports, {span}" in tree
    assert f"west, test: {dataset.sources['west'].test.count} reports, no dates" in tree
    rows = json.loads(as_json)["data"]
    assert (rows[0]["dates"]["first"], sum(row["reports"] for row in rows)) == (min(days), 150)
    assert MARKER not in as_json


def test_it_tells_what_was_champion_at_a_time(one):
    embedded, _ = one
    pipeline("two")
    radsum("rollback")
    times = [entry.at for entry in Ledger.read(embedded).entries]

    def at(time):
        return radsum("lineage", "--at", time, "--json")

    asked = [times[0].replace(tzinfo=None), times[1].astimezone(timezone(timedelta(hours=5)))]
    answers = [json.loads(at(time.isoformat()).stdout) for time in (*asked, times[2])]
    assert [answer["model"]["version"] for answer in answers] == [1, 2, 1]
    assert [entry["action"] for entry in answers[1]["decisions"]] == ["promoted", "rollback"]
    assert "no champion at" in str(at("2001-01-01").exception)
    assert "such as" in str(at("last week").exception)


def test_patients_are_found_and_excluded_by_keyed_hash_and_never_reach_mlflow(store):
    first, second = version("one", patients="ab"), version("two", patients="bc")
    assert listed("lineage", "--patient", patient("a")) == ["ensemble 1", "summarizer-a 1"]
    assert listed("lineage", "--report", f"{MARKER}-report-c") == ["ensemble 2", "summarizer-a 2"]
    assert listed("lineage", "--report", patient("a")) == []

    assert listed("exclude", "--patient", patient("a")) == ["ensemble 1", "summarizer-a 1"]
    assert [models.must_retrain(store, ref) for ref in (first, second)] == [True, False]
    assert [check.name for check in offer(first).verdict.failures] == ["exclusions"]
    assert radsum("models").stdout.count("must retrain") == 1
    is_excluded = exclusion_filter(store)
    reports = [Report("1", "", patient_id=patient(name)) for name in "ab"]
    assert list(map(is_excluded, reports)) == [True, False]

    workspace = store.workspace
    runs = store.client.search_runs([store.experiment_id])
    seen = [repr([runs, models.versions(store)]).encode()]
    with opened(store, store.client.get_experiment(store.experiment_id).artifact_location) as root:
        seen += [file.read_bytes() for file in root.rglob("*") if file.is_file()]
    assert len(seen) > 20
    assert not any(workspace.read("lineage/key") in content for content in seen)
    keys = [key for key in workspace.list("") if not key.startswith("blobs/")]
    seen += [key.encode() + workspace.read(key) for key in keys]
    assert not any(MARKER.encode() in content for content in seen)


def test_a_patient_excluded_during_a_run_marks_what_it_registers(embedded):
    run = start_run(SETTINGS)
    train = prepare(run, "a").sources["a"].train
    assert listed("exclude", "--patient", patient("a")) == []
    part(run, "radsum-router", "w", trained_on=[train])
    assert "must retrain" in radsum("models", "--parts").stdout


def test_another_stores_workspace_neither_excludes_nor_clears_a_patient(one, tmp_path, monkeypatch):
    monkeypatch.setenv("RADSUM_WORKSPACE", str(tmp_path / "other"))
    for command in ("exclude", "lineage"):
        assert "lies elsewhere" in str(radsum(command, "--patient", patient("a")).exception)
    assert not (tmp_path / "other").exists()


def test_a_corpus_is_recorded_apart_from_reports(embedded, tmp_path):
    run = start_run(SETTINGS)
    (tmp_path / "corpus").write_text('"A document."\n')
    corpus = Split(digest=embedded.workspace.put_file(tmp_path / "corpus"), count=1)
    train = prepare(run, "a").sources["a"].train
    parent = part(run, "radsum-pretrained", "w", trained_on=[train, corpus])
    child = part(run, "radsum-summarizer-a", "w", parents=[parent])
    assert models.trained_on(embedded, child) == [train]
    assert models.record_of(embedded, parent).corpus == (corpus,)


def test_a_patient_who_is_only_in_a_corpus_is_found_and_excluded(embedded, tmp_path):
    archive = list(marked_reports("structured", 20, seed=1))
    data = {
        "sources": {"a": str(write_reports(tmp_path / "a.jsonl", marked_reports("narrative", 60)))},
        "corpus": [str(write_reports(tmp_path / "archive.jsonl", archive))],
    }
    run = start_run(RunSettings(data=data))
    (corpus,) = prepare_step(run).corpus
    parent = part(run, "radsum-pretrained", "w", trained_on=[corpus])
    child = part(run, "radsum-summarizer-a", "w", parents=[parent])

    found = [each for each in archive if listed("lineage", "--report", each.id)]
    assert 0 < len(found) == corpus.count < len(archive)  # Some are held out.
    assert listed("exclude", "--patient", found[0].patient_id) == ["pretrained 1", "summarizer-a 1"]
    assert models.must_retrain(embedded, child)
    again = part(run, "radsum-pretrained", "w", trained_on=prepare_step(run).corpus)
    assert not models.must_retrain(embedded, again)


@pytest.mark.parametrize("other", ["b" * 32, "", "short"])
def test_another_key_is_refused_rather_than_finding_nobody(embedded, monkeypatch, other):
    monkeypatch.setenv(KEY_VARIABLE, "a" * 32)
    radsum("exclude", "--patient", "1")
    assert not embedded.workspace.exists("lineage/key")
    monkeypatch.setenv(KEY_VARIABLE, other)
    with pytest.raises(RadsumError, match=KEY_VARIABLE):
        exclusion_filter(embedded)(Report("1", ""))
