"""The whole gate, with the promote step, the ledger and the aliases."""

import json
from dataclasses import replace

import pytest
from registry_kit import FULL_SIZE, assert_champion_is, radsum
from released_store import RELEASED, unpack
from scripted import Team, load_in_this_process
from sites import LENIENT, MARKER, marked_reports

from radsum.data.sample.reports import sample_reports
from radsum.errors import RadsumError
from radsum.evaluation.decoding import CrossDrafts, decode
from radsum.evaluation.metrics.statistics import Scorer
from radsum.inference.bundle import load_bundle
from radsum.inference.clinical.labeler import RuleLabeler
from radsum.inference.clinical.observations import OBSERVATIONS
from radsum.promotion.gate import data as gate_data
from radsum.promotion.gate import safety as gate_safety
from radsum.promotion.gate.judge import Gate
from radsum.promotion.gate.settings import PromotionSettings
from radsum.registry import models
from radsum.registry.artifacts import write_text
from radsum.registry.ledger import Ledger, current_state
from radsum.storage.workspace import home_path

PADDING = " The referring team was told of this by telephone. Please compare with any older films."


def failures(outcome):
    return {check.name for check in outcome.verdict.failures}


def test_a_good_model_is_promoted_a_bad_one_refused_and_reruns_do_nothing(
    embedded, tmp_path, monkeypatch
):
    load_in_this_process(monkeypatch)
    team = Team(tmp_path, monkeypatch)

    good = team.train("good", team.right)
    first = team.submit(good)
    assert (first.decision, first.verdict.best) == ("promoted", True)
    assert "beats the constant baseline" in [check.name for check in first.verdict.checks]
    done = team.work_done()
    assert done[0] == 52 + 1
    with monkeypatch.context() as patch:
        patch.setattr(Gate, "judge", lambda *_: pytest.fail("An unchanged champion was judged."))
        assert team.submit(good).decision == "unchanged"
    assert team.work_done() == done

    leak = team.dataset.sources["narrative"].test
    bad = team.train("bad", {}, part_trained_on=[leak], part_passes=False)
    second = team.submit(bad)
    assert (second.decision, second.champion) == ("rejected", first.candidate)
    checks = {check.name: check for check in second.verdict.checks}
    assert {
        "not trained on test reports",
        "safety cases",
        "radsum-predictor: held-out loss",
        "ROUGE-L on all reports, against the champion",
        "ROUGE-L on recent reports, against the champion",
    } <= {check.name for check in second.verdict.failures}
    assert checks["not trained on test reports"].numbers == {"trained_on": 12, "twins": 0}
    assert checks["enough test reports"].numbers["reports"] == 40
    done = team.work_done()
    assert done[0] == 2 * (52 + 1)
    assert team.submit(bad) == second
    assert team.work_done() == done
    assert MARKER.encode() not in (tmp_path / "home" / "mlflow.db").read_bytes()

    def judge(candidate, champion, anchor, **settings):
        gate = Gate(
            team.store, team.dataset, candidate, RuleLabeler(), PromotionSettings(**settings)
        )
        return [check.name for check in gate.judge(champion, anchor).failures]

    assert judge(first.candidate, None, None, min_reports=53) == ["enough test reports"]
    # The reports that a champion trained on are kept out, and are not held against the candidate.
    assert judge(first.candidate, second.candidate, None, min_reports=40) == []
    assert judge(first.candidate, second.candidate, None, min_reports=41) == ["enough test reports"]
    anchored = judge(second.candidate, second.candidate, first.candidate)
    assert "ROUGE-L on all reports, against the anchor" in anchored
    assert "beats the constant baseline" in anchored


def test_each_kind_of_bad_model_is_refused_for_its_own_fault(
    store_for_long_test, tmp_path, monkeypatch
):
    store = store_for_long_test
    load_in_this_process(monkeypatch)
    team = Team(tmp_path, monkeypatch, structured=188)
    wordy = {each.id: each.impression + " Stable." for each in team.tests["structured"]}
    champion = team.offer("good", team.right | wordy).champion

    normal = team.offer("normal", {})
    assert failures(normal) >= {
        "safety cases",
        *(f"{each} on all reports, against the champion" for each in ("ROUGE-L", "Omitted")),
    }
    # It is the better model on the whole.
    padded = {each.id: each.impression + PADDING for each in team.tests["narrative"]}
    uneven = team.offer("worse on one source", team.right | padded)
    assert failures(uneven) >= {
        f"ROUGE-{n} on source narrative, against the champion" for n in "12L"
    }
    assert all("narrative" in name for name in failures(uneven))
    checks = {check.name: check.numbers for check in uneven.verdict.checks}
    whole = checks["ROUGE-L on all reports, against the champion"]
    assert whole["candidate"] > whole["rival"]

    leaked = team.offer(
        "leaked", team.right, part_trained_on=[team.split(team.tests["narrative"][:1])]
    )
    assert failures(leaked) == {"not trained on test reports"}

    assert [(entry.action, entry.verdict) for entry in Ledger.read(store).entries[1:]] == [
        ("rejected", each.verdict) for each in (normal, uneven, leaked)
    ]
    assert models.mlflow_aliases(store, champion.name) == {"champion": 1, "challenger": 1}
    assert_champion_is(store, champion)
    assert "FAILED not trained on test reports: its parts" in radsum("lineage", 4).stdout


def test_small_losses_cannot_walk_the_champion_below_the_margin(
    store_for_long_test, tmp_path, monkeypatch
):
    store, (candidates, stride) = store_for_long_test, (50, 2) if FULL_SIZE else (5, 8)
    load_in_this_process(monkeypatch)
    team = Team(tmp_path, monkeypatch, structured=188)
    reports = [*team.tests["structured"], *team.tests["narrative"]]
    scripts = [
        team.right | {each.id: each.impression + PADDING for each in reports[10:][: stride * step]}
        for step in range(candidates + 1)
    ]
    outcomes = [team.offer(f"week {week}", script) for week, script in enumerate(scripts)]

    def lost(script):
        outputs = {"model": [script[each.id] for each in reports]}
        return 1 - Scorer(RuleLabeler()).statistics(reports, outputs)["model"]["rouge"][:, 2].mean()

    champion, margin = outcomes[-1].champion, 0.07 / 2**0.5
    assert 0 < lost(scripts[champion.version - 1]) < margin < lost(scripts[-1]) / 2
    assert [entry.action for entry in Ledger.read(store).entries] == [
        "promoted" if week < champion.version else "rejected" for week in range(len(scripts))
    ]
    # The champion alone would have let the next one in.
    assert all(name.endswith("against the anchor") for name in failures(outcomes[champion.version]))
    assert Ledger.read(store).state.anchor == outcomes[0].candidate
    assert_champion_is(store, champion)


def test_a_failure_to_load_is_no_lasting_verdict(embedded, tmp_path, monkeypatch):
    team = Team(tmp_path, monkeypatch)
    (tmp_path / "killed.py").write_text("import os; os.kill(os.getpid(), 9)")
    monkeypatch.setattr(gate_safety, "_PROBE", tmp_path / "killed.py")
    unlucky = team.offer("unlucky", team.right)
    assert failures(unlucky) == {"loads in a fresh process", "safety cases"}

    changed = team.train("changed", team.right | {"another": "model"})
    write_text(embedded, f"{changed.uri}/files", "extra.py", "")
    monkeypatch.setattr(team, "train", lambda *_: changed)
    with pytest.raises(RadsumError, match="radsum audit"):
        team.offer("changed", {})
    assert Ledger.read(embedded).length == 1

    load_in_this_process(monkeypatch)
    assert radsum("promote", 1, "--reason", "It has more memory now.").exit_code == 0
    assert [entry.what for entry in Ledger.read(embedded).entries] == ["rejected", "promoted"]


@pytest.fixture
def team(embedded, tmp_path, monkeypatch):
    load_in_this_process(monkeypatch)
    return Team(tmp_path, monkeypatch, structured=60, narrative=40)


def retest(team, source, reports):
    team.tests[source] = reports
    team.sources[source] = team.sources[source].model_copy(update={"test": team.split(reports)})
    team.serve(*team.sources)


def test_a_broken_part_is_refused_though_the_drafts_are_right(team):
    broken = {
        "radsum-predictor: its own micro F1": {"predicted": dict.fromkeys(OBSERVATIONS, True)},
        "radsum-router: its own accuracy on narrative": {"source": "unknown"},
        "radsum-summarizer-structured: it states findings": {
            "stages": {"beam": "Negative for acute intrathoracic process."}
        },
    }
    found = failures(
        team.offer("broken", team.right, **{k: v for c in broken.values() for k, v in c.items()})
    )
    assert all(name.startswith("radsum-") for name in found)
    for start in broken:
        assert any(name.startswith(start) for name in found), start


def test_beams_that_the_evaluation_kept_are_not_decoded_again(team, monkeypatch):
    candidate, reports = team.train("kept", team.right), team.tests["narrative"]
    drafts = decode(load_bundle(models.fetch(team.store, candidate)), reports, "", "unknown")
    crossed = {"narrative": CrossDrafts(reports, {"unknown": drafts})}
    gate_data.keep_cross_beams(team.store.workspace, candidate, crossed)
    monkeypatch.delattr(gate_data, "load_bundle")
    beams = gate_data.forced_beams(team.store, candidate, "unknown", reports[::-3])
    assert beams == [each.impression for each in reports[::-3]]


def test_a_summarizer_that_repeats_its_input_is_refused(team):
    first_words = {r.id: " ".join(r.findings.split()[:12]) for r in team.tests["narrative"]}
    repeats = [
        name for name in failures(team.offer("", team.right | first_words)) if "repeat" in name
    ]
    assert repeats == ["radsum-summarizer-narrative: it does more than repeat the findings"]


def test_twins_of_test_reports_are_counted_and_refused(team):
    again = [replace(r, id=f"x{r.id}", patient_id="") for r in team.tests["structured"]]
    outcome = team.offer("twins", team.right, part_trained_on=[team.split(again)])
    (check,) = outcome.verdict.failures
    assert (check.name, check.numbers["trained_on"]) == ("not trained on test reports", 0)
    assert 50 < check.numbers["twins"] <= 60
    assert "Remove the export" in check.detail


def test_spoiled_references_are_refused_and_a_new_kind_of_study_is_only_remarked(team):
    old, week = team.tests["narrative"], list(marked_reports("narrative", 41, 3))
    known = team.right | {each.id: each.impression for each in week}
    team.offer("champion", known)

    def offer(name, reports, script=known):
        retest(team, "narrative", old + reports)
        return team.offer(name, script | {name: ""})

    shifted = [replace(r, impression=s.impression) for r, s in zip(week[1:], week, strict=False)]
    fell = "the champion's score fell on source narrative"
    assert fell in failures(offer("shifted", shifted))
    line = "No active disease is shown in the chest."
    overwritten = offer("overwritten", [replace(each, impression=line) for each in week])
    below = "ROUGE-L on the new reports of source narrative, against the constant baseline"
    assert below in failures(overwritten)

    knees = [replace(each, impression=f"Torn meniscus, type {n}.") for n, each in enumerate(week)]
    learned = offer("knees", knees, known | {each.id: each.impression for each in knees})
    assert learned.decision == "promoted"
    assert any("fell from 1.000 to 0.0" in note for note in learned.verdict.notes)


def test_each_source_keeps_its_own_best_and_a_rollback_restores_them(team):
    def wordy(source):
        return {each.id: f"{each.impression} Stable." for each in team.tests[source][:8]}

    def anchors():
        return {name: ref.version for name, ref in current_state(team.store).anchors.items()}

    team.offer("one", team.right | wordy("narrative"))
    assert team.offer("two", team.right | wordy("structured")).decision == "promoted"
    assert anchors() == {"structured": 1, "narrative": 2}
    radsum("promote", "champion", "--reset-anchor", "--reason", "Accepted.")
    assert anchors() == {"structured": 2, "narrative": 2}
    radsum("retire", "narrative", "--reason", "Closed.")
    radsum("rollback")
    assert anchors() == {"structured": 1, "narrative": 1}
    assert current_state(team.store).retired == ("narrative",)
    radsum("release", "--reason", "It opened again.")
    assert team.offer("three", team.right).decision == "promoted"
    assert current_state(team.store).retired == ()


def test_a_champion_of_the_bundled_sample_has_served_nobody(team):
    own = team.sources.pop("structured")
    retest(team, "narrative", sample_reports("narrative", 40))
    team.offer("trial", team.right | {r.id: r.impression for r in team.tests["narrative"]})
    team.sources["structured"] = own
    team.serve("structured")
    assert team.offer("real", team.right).decision == "promoted"
    assert list(current_state(team.store).anchors) == ["structured"]


def test_a_teams_own_cases_are_judged_and_named_by_line(embedded, tmp_path, monkeypatch):
    load_in_this_process(monkeypatch)
    path = tmp_path / "cases.jsonl"
    cases = [
        {"findings": "Clear.", "normal": True},
        {"id": MARKER, "findings": MARKER, "refused": True},
    ]
    path.write_text("\n".join(map(json.dumps, cases)))
    team = Team(tmp_path, monkeypatch, cases=str(path))
    (check,) = team.offer("drafts all", team.right).verdict.failures
    assert check.detail == f"1 of 2 pass; {path}, line 2 is not refused"
    refusing = team.submit(team.train("refuses all", team.right, error="x", impression=""))
    details = {check.name: check.detail for check in refusing.verdict.failures}
    assert "mass is refused" in details["safety cases"]
    assert "beats the constant baseline" in details


def test_versions_of_an_earlier_release_are_judged_again_by_todays_gate(embedded, monkeypatch):
    load_in_this_process(monkeypatch)
    unpack(RELEASED / "0.3.0.tar.xz", home_path())
    assert radsum("promote", 2, "--force", "--reason", "Upgraded.").exit_code == 0
    entry = Ledger.read(embedded).entries[-1]
    assert {name: ref.version for name, ref in entry.verdict.anchors.items()} == {"a": 1}

    first, second = (models.resolve(embedded, number) for number in (1, 2))
    dataset, settings = models.dataset_of(embedded, first), PromotionSettings(**LENIENT)
    verdict = Gate(embedded, dataset, first, RuleLabeler(), settings).judge(second, first)
    assert "radsum-summarizer-a: its own ROUGE-L, against the champion's" in [
        check.name for check in verdict.checks
    ]
