import json
from itertools import pairwise

import pytest
from registry_kit import exit_code, fork, judge, offer, radsum, version, versions
from scripted import Team, load_in_this_process

from radsum.errors import InputError
from radsum.promotion.audit import audit
from radsum.promotion.decisions import decide, promote, rollback, set_hold
from radsum.registry import models
from radsum.registry.artifacts import read_bytes
from radsum.registry.history import evaluation_page
from radsum.registry.ledger import Ledger, current_state


def actions(store):
    return [entry.action for entry in Ledger.read(store).entries]


def champions(store):
    """As MLflow's aliases have them."""
    names = {each.name for each in models.versions(store)}
    found = {name: models.mlflow_aliases(store, name).get("champion") for name in names}
    return {name.removeprefix("radsum-"): number for name, number in found.items() if number}


def test_a_rollback_restores_the_parts_and_holds_promotion(store_for_long_test):
    store = store_for_long_test
    first, second = version("one"), version("two", extra_part="radsum-router")
    offer(first)
    offer(second, best=True)
    assert champions(store) == {"ensemble": 2, "summarizer-a": 2, "router": 1, "pretrained": 1}

    for _ in range(2):
        assert radsum("rollback", "--reason", "Complaints.").exit_code == 0
    assert champions(store) == {"ensemble": 1, "summarizer-a": 1, "pretrained": 1}
    assert current_state(store).anchor == first

    third = version("three")
    assert "on hold" in offer(third).reason
    assert models.aliases(store) == {"champion": first, "challenger": third}
    radsum("release", "--reason", "Understood.")
    assert "rolled back before" in offer(second).reason
    assert offer(third).decision == "promoted"
    assert rollback(store, "Again.").champion == first
    assert actions(store) == [
        *("promoted", "promoted", "rollback", "challenger"),
        *("release", "challenger", "promoted", "rollback"),
    ]
    assert audit(store).mismatches == []


def test_a_rollback_goes_only_to_an_earlier_champion(four):
    embedded, refs = four
    offer(refs[0])
    with pytest.raises(InputError, match="no earlier champion"):
        rollback(embedded, "Why.")
    offer(refs[1])
    offer(refs[2])
    with pytest.raises(InputError, match="never champion"):
        rollback(embedded, "Why.", refs[3])
    assert rollback(embedded, "Why.", refs[0]).champion == refs[0]
    set_hold(embedded, False, "Why.")
    assert [offer(ref).decision for ref in refs[1:3]] == ["challenger"] * 2


def test_manual_approval_and_force_are_recorded_with_who_and_why(four, monkeypatch):
    embedded, (good, bad, *_) = four
    for _ in range(2):
        assert offer(good, "manual").decision == "challenger"
    assert champions(embedded) == {}
    monkeypatch.setenv("RADSUM_ACTOR", "on-call")
    assert "reason" in str(radsum("promote", 1, "--reason", " ").exception)
    assert radsum("promote", "challenger", "--reason", "Reviewed.").exit_code == 0

    for _ in range(2):
        assert offer(bad, passed=False).decision == "rejected"
    assert "--force" in str(radsum("promote", 2, "--reason", "Needed.").exception)
    assert models.champion(embedded) == good
    assert radsum("promote", 2, "--reason", "Needed.", "--force").exit_code == 0

    listing = json.loads(radsum("models", "--json").stdout)
    assert [(each["action"], each["forced"]) for each in listing["history"]] == [
        *(("challenger", False), ("promoted", False)),
        *(("rejected", False), ("rejected", False), ("promoted", True)),
    ]
    assert (listing["history"][1]["who"], listing["history"][1]["why"]) == ("on-call", "Reviewed.")
    assert (listing["champion"]["version"], listing["anchor"]["version"]) == (2, 1)
    assert [each["aliases"] for each in listing["versions"][:2]] == [[], ["challenger", "champion"]]
    table = radsum("models").stdout
    for words in ("promoted by force", "champion (forced)", "replaced", "not judged"):
        assert words in table


def test_the_anchor_moves_only_to_a_better_champion_or_when_told(four):
    (embedded, refs), anchors = four, []
    for ref, best in zip(refs, (False, False, True), strict=False):
        anchors.append(offer(ref, best=best).verdict.anchor)
    last = promote(embedded, refs[3], judge(refs[3]), "A new start.", reset_anchor=True)
    assert [*anchors, last.verdict.anchor] == [None, refs[0], refs[0], refs[2]]
    assert current_state(embedded).anchor == refs[3]


def test_the_champion_can_be_made_anchor_later_and_a_rollback_keeps_that(four):
    embedded, refs = four
    offer(refs[0])
    offer(refs[1])
    for _ in range(2):
        told = radsum("promote", "champion", "--reset-anchor", "--reason", "We accept the loss.")
        assert "is the anchor" in told.stdout
    assert offer(refs[2], best=True).verdict.anchor == refs[1]
    assert rollback(embedded, "Why.").anchor == refs[1]
    assert actions(embedded) == ["promoted", "promoted", "anchor", "promoted", "rollback"]
    assert radsum("rollback", "--to", "").exception.exit_code == 2


def test_a_reason_or_a_name_cannot_pass_for_another_entry(embedded, monkeypatch):
    monkeypatch.setenv("RADSUM_ACTOR", "on\rcall")
    set_hold(embedded, True, "Später.\n2  promoted\x1b[2K \udcff")
    (entry,) = Ledger.read(embedded).entries
    assert (entry.who, entry.why) == ("on call", "Später. 2 promoted [2K")


def test_a_candidate_is_judged_again_if_the_champion_changed_but_not_for_other_entries(four):
    embedded, (slow, quick, rejected, _) = four
    meanwhile, rivals = iter([lambda: offer(quick), lambda: offer(rejected, passed=False)]), []

    def judge_slowly(champion, anchor):
        rivals.append(champion)
        next(meanwhile)()
        return judge(slow, passed=champion is None)(champion, anchor)

    assert decide(embedded, slow, judge_slowly, "automatic").decision == "rejected"
    assert rivals == [None, quick]
    assert models.champion(embedded) == quick


def test_a_late_approval_goes_through_the_real_gate_again(store, tmp_path, monkeypatch):
    team = Team(tmp_path, monkeypatch)
    radsum("hold", "--reason", "Review first.")
    if store.uri.startswith("sqlite"):  # Every run of the DAG tries the fresh process there.
        load_in_this_process(monkeypatch)
    first = team.submit(team.train("one", team.right)).candidate
    load_in_this_process(monkeypatch)
    second = team.offer("two", team.right).candidate
    approvals = [radsum("promote", number, "--reason", "Reviewed.") for number in (2, 1)]
    assert [(each.exit_code, "Judging" in each.stderr) for each in approvals] == [
        (0, False),
        (0, True),
    ]
    assert Ledger.read(store).last_verdict(first).verdict.baseline == second
    assert b"ROUGE-L" in evaluation_page(store, first)
    (run,) = store.client.search_runs([store.experiment_id], "attributes.run_name = 'evaluate'")
    logged = read_bytes(store, run.info.artifact_uri, "evaluation.html")
    assert b"Evaluation of version 1" in logged


def test_eight_racing_promoters_leave_one_history(store):
    refs = versions(*(f"racer {number}" for number in range(8)))
    racers = [fork(lambda ref=ref: offer(ref)) for ref in refs]
    assert list(map(exit_code, racers)) == [0] * 8

    entries = Ledger.read(store).entries
    assert sorted(entry.model.version for entry in entries) == list(range(1, 9))
    assert all(later.verdict.baseline == entry.model for entry, later in pairwise(entries))
    assert champions(store)["ensemble"] == entries[-1].model.version
    assert audit(store).mismatches == []
