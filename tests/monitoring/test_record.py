"""The record of drafts: who writes it, who reads it, and what leaves it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from recording import in_control, record
from registry_kit import MARKER, patient, pipeline, radsum
from servers import Scripted, serving_here, wait_for
from sites import write_reports

from radsum.errors import RadsumError
from radsum.monitoring import recorder as recorder_module
from radsum.monitoring.feedback.join import DraftIndex
from radsum.registry.drafts import DRAFTS, read_drafts, rewrites
from radsum.report import Report
from radsum.storage.workspace import home_path

REPORTS = [Report(f"{MARKER}-r{n}", f"Cyst {MARKER}.", patient_id=patient(n)) for n in range(40)]


def stored(store):
    return b"".join(map(store.workspace.read, store.workspace.list(DRAFTS))).decode()


def test_many_writers_lose_nothing_while_the_files_are_merged(store_for_long_test):
    store = store_for_long_test
    record(store, [(REPORTS[0], "First.")])

    def write(report):
        record(store, [(report, "Cyst.")])
        for rewrite in rewrites(store):
            rewrite.apply()
        return {each.report_id for each in read_drafts(store)} >= {report.id, REPORTS[0].id}

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write, REPORTS[1:13]))
    assert {each.report_id for each in read_drafts(store)} == {each.id for each in REPORTS[:13]}


def test_summarize_records_and_lineage_names_the_version(embedded, tmp_path):
    pipeline("one")
    path = write_reports(tmp_path / "new.jsonl", REPORTS)
    assert radsum("summarize", path).exit_code == 0
    assert stored(embedded) == ""
    done = radsum("summarize", path, "--record")
    rows = list(map(json.loads, done.stdout.splitlines()))
    assert [row["control"] for row in rows] == list(map(in_control, REPORTS))
    assert {each.report_id: (each.text, each.role) for each in read_drafts(embedded)} == {
        row["id"]: (row["impression"], "control" if row["control"] else "shown") for row in rows
    }
    shown = next(row["id"] for row in rows if not row["control"])
    (use,) = json.loads(radsum("lineage", "--report", shown, "--json").stdout)
    assert (use["version"], use["trained"], use["drafted"][0]["role"]) == (1, False, "shown")
    assert "given out" in radsum("lineage", "--report", shown).stdout

    files = (each for each in home_path().rglob("*") if each.is_file())
    outside = [each for each in files if not each.is_relative_to(home_path() / "workspace")]
    assert [each for each in outside if MARKER.encode() in each.read_bytes()] == []
    assert MARKER not in done.stderr


def test_an_excluded_patient_leaves_the_record_and_never_enters_it(embedded):
    pipeline("one")
    first, second, third = REPORTS[:3]
    record(embedded, [(first, "Gone."), (second, "Stays."), (third, "Gone.")])
    assert radsum("exclude", "--patient", first.patient_id, "--report", third.id).exit_code == 0
    later = record(embedded, [(replace(first, id="another"), "Gone.")])
    assert later.counts["excluded"] == 1
    assert "Gone." not in stored(embedded)
    assert [each.text for each in read_drafts(embedded)] == ["Stays."]


def test_expired_text_is_unused_and_freed_but_the_report_stays_drafted(embedded, monkeypatch):
    pipeline("one")
    record(embedded, [(REPORTS[0], "Short-lived.")], days=1)
    record(embedded, [(REPORTS[1], "Long-lived.")], days=3)
    later = time.time() + 2 * 86_400
    monkeypatch.setattr("radsum.registry.drafts.time.time", lambda: later)
    marked = list(map(DraftIndex(embedded).mark, REPORTS[:3]))
    assert [(each.drafted_by, each.draft) for each in marked] == [
        ("radsum 1", ""),
        ("radsum 1", "Long-lived."),
        ("", ""),
    ]
    assert "Short-lived." in stored(embedded)
    assert radsum("gc", "--yes").exit_code == 0
    assert "Short-lived." not in stored(embedded)
    assert len(embedded.workspace.list(DRAFTS)) == 1
    assert list(map(DraftIndex(embedded).mark, REPORTS[:3])) == marked
    assert list(rewrites(embedded)) == []


def test_a_report_gets_its_own_patients_draft_of_its_signed_findings(embedded):
    report, unfinished = REPORTS[0], replace(REPORTS[0], findings="Cy")
    record(embedded, [(report, "Signed."), (unfinished, "Other findings.")])
    record(embedded, [(replace(report, patient_id="another"), "Another site's.")], 2)
    index = DraftIndex(embedded)
    assert index.mark(report).draft == "Signed."
    assert index.mark(replace(report, patient_id="a third")).drafted_by == ""
    assert index.mark(replace(report, has_id=False)).drafted_by == ""


@pytest.fixture
def recording(embedded, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder_module, "FLUSH_SECONDS", 0.05)
    with serving_here(embedded, tmp_path, record_days=7, shadow=True) as server:
        server.champion, server.challenger = Scripted("Shown."), Scripted("Hidden.")
        server.follower.models = {
            "champion": server.champion.loaded(1),
            "challenger": server.challenger.loaded(2),
        }
        yield server


def post(server, reports):
    bodies = [{"id": r.id, "patient_id": r.patient_id, "findings": r.findings} for r in reports]
    return server.post("/summarize", {"reports": bodies})


def test_the_server_records_both_models_and_shows_one(recording, embedded):
    reply = post(recording, REPORTS)
    assert [row["control"] for row in reply.json()["results"]] == list(map(in_control, REPORTS))
    assert "Hidden" not in reply.text
    wait_for(lambda: len(list(read_drafts(embedded))) == 2 * len(REPORTS))
    assert {(each.version, each.role, each.text) for each in read_drafts(embedded)} == {
        (1, "shown", "Shown."),
        (1, "control", "Shown."),
        (2, "shadow", "Hidden."),
    }


def test_the_challenger_waits_while_a_request_does(recording):
    with recording.send([{"findings": "HOLD " * 1000}]):
        recording.wait_for_pending(1)
        assert post(recording, REPORTS[:2]).ok
        time.sleep(0.2)
        assert recording.challenger.seen == []
        recording.champion.release.set()
        wait_for(lambda: len(recording.challenger.seen) == 2)


def test_a_workspace_that_is_down_fails_no_request(recording, embedded, capsys):
    def fail(key, content):
        raise RadsumError("It is down.")

    embedded.workspace.write = fail
    assert post(recording, REPORTS[:1]).ok
    wait_for(lambda: "Drafts wait in memory: It is down." in capsys.readouterr().err)
    assert post(recording, REPORTS[1:2]).ok
    del embedded.workspace.write
    wait_for(lambda: {each.report_id for each in read_drafts(embedded)} >= {REPORTS[0].id})


def test_shadow_needs_the_record():
    assert "--record" in str(radsum("serve", "--shadow").exception)
