"""The ledger and its verdicts, in an approver's words."""

import json

from registry_kit import offer, radsum

from radsum.registry.history import list_versions
from radsum.registry.lineage.checks import checks_of_verdict
from radsum.registry.refs import ENSEMBLE, Verdict


def test_a_standing_follows_holds_rollbacks_and_later_verdicts(four):
    embedded, (first, second, third, _) = four

    def stands():
        return [each.standing for each in list_versions(embedded)[:3]]

    offer(first)
    assert [each.status for each in stands()] == ["champion", "not judged", "not judged"]
    assert "automatically" in stands()[0].summary
    assert "automatically, in a run" in radsum("lineage").stdout
    assert "[champion]" in radsum("lineage").stdout.splitlines()[0]

    offer(second)
    radsum("rollback")
    offer(third)
    assert [each.status for each in stands()] == ["champion", "rolled back", "challenger"]
    assert "restored" in stands()[0].summary
    assert "on hold" in stands()[2].summary
    radsum("release", "--reason", "Looked into.")
    assert "awaits approval" in stands()[2].summary

    offer(second)
    assert [each.status for each in stands()] == ["champion", "challenger", "superseded"]
    offer(second, passed=False)
    assert [each.status for each in stands()] == ["champion", "rejected", "superseded"]


def test_a_verdict_of_an_earlier_release_is_reworded():
    def stored(score, candidate, rival, worst_loss, passed):
        numbers = {"candidate": candidate, "rival": rival, "worst_loss": worst_loss}
        return {
            "name": f"{score} on all reports, against the champion",
            "passed": passed,
            "detail": f"the loss is at most {worst_loss:.3f}, and the margin is 0.049",
            "numbers": numbers | {"cases": 200, "margin": 0.049},
        }

    ref = {"name": ENSEMBLE, "version": 2, "digest": "0"}
    checks = [
        stored("Factual F1", 0.75, 0.7, 0.001, True),
        stored("Omitted", 0.3, 0.1, 0.25, False),
    ]
    text = json.dumps({"candidate": ref, "baseline": ref, "checks": checks, "passed": False})
    rose, fell = checks_of_verdict(Verdict.model_validate_json(text))
    assert rose.name.startswith("Pooled factual F1 on")
    assert rose.detail == (
        "0.750 against 0.700 on 200 cases, better by 0.050; "
        "at worst it is 0.001 worse, and 0.049 worse is allowed"
    )
    assert fell.name.startswith("Omitted conditions on")
    assert "worse by 0.200" in fell.detail
