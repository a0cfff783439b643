"""The whole gate, with the promote step, the ledger and the aliases."""

import pytest
from registry_kit import FULL_SIZE, assert_champion_is, radsum
from scripted import Team, load_in_this_process
from sites import MARKER

from radsum.errors import RadsumError
from radsum.evaluation.metrics.statistics import Scorer
from radsum.inference.clinical.labeler import RuleLabeler
from radsum.promotion.gate import safety as gate_safety
from radsum.promotion.gate.judge import Gate
from radsum.promotion.gate.settings import PromotionSettings
from radsum.registry import models
from radsum.registry.artifacts import write_text
from radsum.registry.ledger import Ledger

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
    assert checks["not trained on test reports"].numbers == {"trained_on": 12}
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


def test_each_kind_of_bad_model_is_refused_for_its_own_fault(store, tmp_path, monkeypatch):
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
    assert failures(uneven) == {
        f"ROUGE-{n} on source narrative, against the champion" for n in "12L"
    }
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
