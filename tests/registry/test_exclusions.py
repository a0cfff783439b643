"""Excluding a patient is a decision like any other: on the record, listed and reversible."""

import json
import shutil

import pytest
from registry_kit import MARKER, SETTINGS, patient, pipeline, radsum, version
from sites import marked_reports, write_reports

from radsum.data.dataset import load_split
from radsum.errors import RadsumError
from radsum.promotion.audit import audit
from radsum.registry import models
from radsum.registry.ledger import Ledger
from radsum.registry.patients.exclusions import exclusion_filter
from radsum.report import Report
from radsum.runs.run import start_run
from radsum.steps.prepare import prepare
from radsum.storage.workspace import home_path


def exclude(name, *options):
    return radsum("exclude", "--patient", patient(name), *options)


def listed():
    return json.loads(radsum("exclude", "--list", "--json").stdout)


def kept_out(store, names="abc"):
    is_excluded = exclusion_filter(store)
    return "".join(n for n in names if is_excluded(Report("", "", patient_id=patient(n))))


def test_an_exclusion_is_recorded_listed_and_withdrawn(one, monkeypatch):
    embedded, ref = one
    monkeypatch.setenv("RADSUM_ACTOR", "privacy office")
    for _ in range(2):
        assert "must retrain" in exclude("a", "--reason", f"{patient('a')} asked.").stdout
    exclude("b")
    first, second = listed()
    assert (first["entry"], first["who"], first["why"]) == (2, "privacy office", "[id] asked.")
    assert (kept_out(embedded), audit(embedded).mismatches) == ("ab", [])
    assert second["hash"][:12] in radsum("exclude", "--list").stdout

    assert "needs --reason" in str(exclude("a", "--withdraw").exception)
    assert "no exclusion of the --patient" in str(
        exclude("c", "--withdraw", "--reason=X").exception
    )
    assert "must retrain" in exclude("a", "--withdraw", "--reason", "Consented.").stdout
    radsum("exclude", "--withdraw", "--hash", second["hash"][:12], "--reason", "A mistake.")
    assert (kept_out(embedded), listed(), models.must_retrain(embedded, ref)) == ("", [], False)
    assert "must retrain" not in radsum("models", "--parts").stdout

    exclude("a")
    assert (kept_out(embedded), audit(embedded).mismatches) == ("a", [])
    actions = [entry.action for entry in Ledger.read(embedded).entries]
    assert actions == ["promoted", "exclude", "exclude", "withdraw", "withdraw", "exclude"]
    assert MARKER not in radsum("models", "--json").stdout


def test_a_mistyped_id_is_refused_without_being_quoted(embedded):
    version("one", tested="c")
    refused = exclude("a", "--patient", patient("A")).exception
    assert (refused.exit_code, listed()) == (2, [])
    assert "--patient number 2" in str(refused)
    assert MARKER not in str(refused)
    assert [exclude("c").exit_code, exclude("d", "--force").exit_code] == [0, 0]
    assert kept_out(embedded, "abcd") == "cd"


def test_with_the_key_lost_the_audit_fails_and_no_run_trains(embedded, tmp_path):
    reports = list(marked_reports("narrative", 60))
    sources = {"a": str(write_reports(tmp_path / "a.jsonl", reports))}
    settings = SETTINGS.model_validate({"data": {"sources": sources}})
    radsum("exclude", "--patient", reports[0].patient_id)
    folder = home_path() / "workspace" / "lineage"
    backup = shutil.move(folder, tmp_path / "backup")
    assert "Restore lineage/" in " ".join(audit(embedded).mismatches)
    with pytest.raises(RadsumError, match="Restore lineage/"):
        prepare(start_run(settings))

    shutil.move(backup, folder)
    splits = prepare(start_run(settings)).sources["a"]
    stored = (splits.train, splits.validation, splits.test)
    used = {each.patient_id for split in stored for each in load_split(embedded.workspace, split)}
    assert {each.patient_id for each in reports} - used == {reports[0].patient_id}


def test_a_key_that_is_lost_for_good_can_be_replaced(one):
    embedded, ref = one
    exclude("a")
    shutil.rmtree(home_path() / "workspace" / "lineage")
    assert "--hash" in str(exclude("a").exception)
    radsum("exclude", "--withdraw", "--hash", listed()[0]["hash"], "--reason", "The key is lost.")
    assert exclude("a").exit_code == 0
    assert (kept_out(embedded), models.must_retrain(embedded, ref)) == ("a", True)
    assert audit(embedded).mismatches == []


def test_a_removed_mark_is_found_and_put_back(one):
    embedded, ref = one
    exclude("a")
    embedded.client.delete_model_version_tag(ref.name, "1", models.RETRAIN_TAG)
    assert audit(embedded).mismatches == [f"{ref} lacks the mark `must retrain`."]
    assert f"{ref} must be retrained" in radsum("realign").stdout
    assert audit(embedded).mismatches == []


def test_a_rollback_to_a_version_that_must_be_retrained_needs_force(one):
    embedded, first = one
    second = pipeline("two", patients="b").champion
    exclude("a")
    assert "--force" in str(radsum("rollback").exception)
    assert models.champion(embedded) == second
    assert radsum("rollback", "--force").exit_code == 0
    assert (models.champion(embedded), kept_out(embedded)) == (first, "a")
    assert Ledger.read(embedded).entries[-1].forced


def test_the_look_up_leads_with_yes_or_no_and_covers_test_reports(embedded):
    version("one", patients="ab", tested="t")
    pipeline("two", patients="b", tested="u")
    radsum("gc", "--keep-days=0", "--yes")
    answers = [radsum("lineage", "--patient", patient(name)).stdout for name in "batz"]
    assert [answer.splitlines()[0] for answer in answers] == [
        "Yes. The champion trained on them.",
        "Yes. Some versions trained on them, but not the champion.",
        "Yes, but only as test reports. No version trained on them.",
        "No. No version trained on them, or was tested on them.",
    ]
    (row,) = json.loads(radsum("lineage", "--report", f"{MARKER}-report-t", "--json").stdout)
    assert (row["version"], row["trained"], row["tested"]) == (1, False, True)

    tests = models.record_of(embedded, models.resolve(embedded, 1)).tested_on
    embedded.workspace.delete(f"lineage/members/{tests[0].digest}")  # As 0.3.0 left it.
    assert "can't be searched" in radsum("lineage", "--patient", patient("t")).stderr
