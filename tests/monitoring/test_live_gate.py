"""The splits, the gate and `compare` once reports are drafted, with models that are scripted."""

import json
from dataclasses import replace

import pytest
from recording import in_control, record
from registry_kit import radsum
from scripted import Team, load_in_this_process
from sites import MARKER, marked_reports, write_reports

from radsum.data import splits
from radsum.data.dataset import Freshness, load_split
from radsum.data.drafted import weighted
from radsum.data.sample.reports import sample_reports
from radsum.runs.config.settings import RunSettings
from radsum.runs.run import start_run
from radsum.steps.prepare import prepare
from radsum.storage.workspace import home_path

NORMAL = "Negative for acute intrathoracic process."


@pytest.fixture
def team(embedded, tmp_path, monkeypatch):
    load_in_this_process(monkeypatch)
    return Team(tmp_path, monkeypatch, structured=60)


def go_live(team, test_reports, control_drafted=0, **changes):
    freshness = Freshness(test_reports=test_reports, control=20, control_drafted=control_drafted)
    changes["freshness"] = freshness
    team.sources["structured"] = team.sources["structured"].model_copy(update=changes)
    team.serve(*team.sources)


def prepared(tmp_path, reports, **data):
    path = str(write_reports(tmp_path / "export.jsonl", reports))
    checks = {"max_lost_reports": 1000, "pairing": False}
    settings = RunSettings(
        data={"sources": {"structured": path}, **data}, promotion={"data_checks": checks}
    )
    return prepare(start_run(settings))


def dated(reports, date):
    return [replace(each, date=date) for each in reports]


def files_with(*words):
    files = (each for each in home_path().rglob("*") if each.is_file())
    outside = (each for each in files if not each.is_relative_to(home_path() / "workspace"))
    return [each for each in outside if any(word.encode() in each.read_bytes() for word in words)]


def test_without_fresh_reports_only_a_person_can_promote(team):
    assert team.offer("first", team.right).decision == "promoted"
    for name, fresh, drafted, cause in (
        ("few", 9, 0, "only 9 test reports of structured are fresh"),
        ("ignored", 50, 11, "11 of the newest 20 in structured were signed from a draft"),
    ):
        go_live(team, fresh, drafted)
        outcome = team.offer(name, team.right | {name: name})
        assert (outcome.decision, outcome.champion.version) == ("challenger", 1)
        assert cause in outcome.reason
        assert "withhold each draft that is marked `control`" in outcome.reason
    go_live(team, 10, 10)
    assert team.offer("fresh", team.right | {"fresh": "fresh"}).decision == "promoted"


def test_a_new_house_style_is_not_held_to_the_old_wording_but_to_the_old_findings(team):
    def restyled(text):
        return text.replace(NORMAL, "The chest is otherwise within the usual limits.")

    assert team.offer("old", team.right).decision == "promoted"
    tests = team.tests["structured"]
    tests[:16] = [replace(each, impression=restyled(each.impression)) for each in tests[:16]]
    go_live(team, 16, test=team.split(tests), recent=team.split(tests[:16]))
    new = {key: restyled(text) for key, text in team.right.items()}
    careless = team.offer("careless", new | {each.id: restyled(NORMAL) for each in tests[16:]})
    assert any(check.name.startswith("Omitted") for check in careless.verdict.failures)
    outcome = team.offer("new", new)
    assert (outcome.decision, outcome.verdict.failures) == ("promoted", [])
    assert any("house style of structured has changed" in note for note in outcome.verdict.notes)


def test_compare_puts_the_lost_finding_first(team):
    team.offer("first", team.right)
    assert "no challenger" in str(radsum("compare").exception)
    tests = team.tests["structured"]
    lost, hidden = [each for each in tests if "effusion" in each.impression.lower()][:2]
    reworded = next(each for each in tests if each.impression == NORMAL)
    changes = {reworded.id: "Normal chest.", lost.id: NORMAL, hidden.id: NORMAL}
    team.offer("second", team.right | changes)
    assert radsum("exclude", "--report", hidden.id).exit_code == 0

    found = json.loads(radsum("compare", 1, 2, "--json").stdout)
    assert [each["id"] for each in found["differences"]] == [lost.id, reworded.id]
    assert (found["reports"], found["worse"], found["better"]) == (71, 1, 0)
    worst = found["differences"][0]
    assert (worst["findings"], worst["reference"]) == (lost.findings, lost.impression)
    assert (worst["first"]["omitted"], worst["second"]["impression"]) == (0, NORMAL)
    text = radsum("compare", 1, 2, "--limit", 1)
    assert (lost.id in text.stdout, reworded.id in text.stdout) == (True, False)
    assert MARKER not in text.stderr
    assert files_with(MARKER) == []


def test_a_run_marks_weighs_and_reports_on_the_drafts(embedded, tmp_path):
    old = dated(sample_reports("structured", 100), "2026-01-05")
    week = dated(marked_reports("structured", 400, 1), "2026-06-01")
    week = [replace(each, radiologist="Dr Zqxname") for each in week]
    shown = [each for each in week if not in_control(each)]
    corrected = {each.id for each in shown[::10]}
    record(embedded, [(r, "Wrong." if r.id in corrected else r.impression) for r in shown])
    record(embedded, [(each, "Withheld.") for each in filter(in_control, week)], control=True)

    source = prepared(tmp_path, old + week).sources["structured"]
    train, test, recent = (
        list(load_split(embedded.workspace, each))
        for each in (source.train, source.test, source.recent)
    )
    assert source.drafted == len(shown)
    assert recent == [each for each in test if each.date == "2026-06-01"]
    assert source.freshness.test_reports == len(recent) >= 10
    assert all(map(in_control, recent))
    unedited = [each for each in train if each.drafted_by and each.id not in corrected]
    assert len(unedited) == (len(train) - len(unedited)) // 2
    assert source.set_aside[splits.SURPLUS] > 100
    assert len(list(weighted(train))) == len(train) + 2 * sum(r.id in corrected for r in train)

    (run,) = embedded.client.search_runs([embedded.experiment_id], "run_name = 'prepare'")
    assert run.data.metrics["feedback.accepted"] == pytest.approx(0.9, abs=0.01)
    assert files_with("By week")
    assert files_with(MARKER, "Zqxname") == []


def test_old_test_reports_are_not_recent_and_an_accepted_quote_is_kept(embedded, tmp_path):
    quote = "There is a large right pneumothorax. The mediastinum is shifted to the left by it."
    week = [replace(r, draft=r.impression) for r in sample_reports("structured", 100, 1)]
    week = [
        replace(r, findings=f"{r.findings} {quote}", impression=quote, draft=quote)
        for r in week[:9]
    ] + week[9:]
    old = dated(sample_reports("structured", 150), "2026-01-05")
    source = prepared(tmp_path, old + dated(week, "2026-06-01")).sources["structured"]
    assert (source.recent.count, source.freshness.test_reports) == (0, 0)
    assert source.freshness.control == source.freshness.control_drafted > 0
    assert source.set_aside.keys() <= {splits.DRAFTED, splits.SURPLUS}


@pytest.mark.parametrize("ignored", [False, True])
def test_the_record_alone_shows_that_the_control_group_was_ignored(team, tmp_path, ignored):
    def verbatim(text):
        return text if text == NORMAL else f"Impression is {text}"

    team.offer("first", {key: verbatim(text) for key, text in team.right.items()})
    old, week = sample_reports("structured", 100), sample_reports("structured", 400, 5)
    for control in (False, True):
        drafts = [(r, verbatim(r.impression)) for r in week if in_control(r) == control]
        record(team.store, drafts, control=control)
    week = [
        replace(r, impression=verbatim(r.impression)) if ignored or not in_control(r) else r
        for r in week
    ]
    with pytest.MonkeyPatch.context() as patch:  # A scripted model has no router.
        patch.setattr("radsum.steps.prepare.champion_drift", lambda *_: None)
        freshness = prepared(tmp_path, old + week).sources["structured"].freshness
    assert freshness.control_drafted == (20 if ignored else 0)
    assert (freshness.test_reports == 0) == ignored
