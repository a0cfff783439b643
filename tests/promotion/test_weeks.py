"""What goes wrong from week to week, with tiny models that really learn, and the default gate."""

import shutil
from dataclasses import replace

import pytest
from registry_kit import FULL_SIZE, assert_champion_is, home_with, radsum
from scripted import load_in_this_process
from weekly import Hospital

from radsum.data.sample.reports import sample_reports
from radsum.errors import InputError
from radsum.registry import models
from radsum.registry.ledger import Ledger, current_state
from radsum.registry.store import Store

BOTH = ("structured", "narrative")
WEEK = sample_reports("narrative", 120, seed=3)
SHIFTED = [replace(r, impression=s.impression) for r, s in zip(WEEK[1:], WEEK, strict=False)]
OVERWRITTEN = [replace(r, impression="No active disease is shown in the chest.") for r in WEEK]


def failures(outcome):
    return {check.name: check.detail for check in outcome.verdict.failures}


@pytest.fixture(scope="module")
def established(tmp_path_factory, tiny_config, empty_database):
    """Version 1 served one source, and the champion, version 2, has another source and seed."""
    folder = tmp_path_factory.mktemp("established")
    with home_with(empty_database, folder), pytest.MonkeyPatch.context() as patch:
        load_in_this_process(patch)
        hospital = Hospital(folder, tiny_config)
        hospital.export("structured", 1, 300)
        assert failures(hospital.retrain("structured")) == {}
        for week in (1, 2):
            hospital.export("narrative", week, 150)
        assert failures(hospital.retrain(*BOTH, seed=1)) == {}
    return folder


@pytest.fixture
def hospital(established, tmp_path, tiny_config, monkeypatch):
    folder = shutil.copytree(established, tmp_path / "copy")
    monkeypatch.setenv("RADSUM_HOME", str(folder / "home"))
    load_in_this_process(monkeypatch)
    return Hospital(folder, tiny_config)


def test_another_seed_passes_and_training_on_the_test_reports_does_not(hospital):
    store = Store.open()
    first, second = (models.resolve(store, number) for number in (1, 2))
    assert Ledger.read(store).last_verdict(second).verdict.baseline == first
    digests = [{part.digest for part in models.parts_of(store, each)} for each in (first, second)]
    assert digests[0].isdisjoint(digests[1])

    leaked = hospital.retrain("structured", summarizer__epochs=1, summarizer__fit_on="all")
    check, tests = leaked.verdict.failures[0], models.dataset_of(store, first).sources["structured"]
    assert (check.name, check.numbers["trained_on"]) == (
        "not trained on test reports",
        tests.test.count,
    )
    assert_champion_is(store, second)


def test_a_source_that_is_left_out_is_judged_until_it_is_retired(hospital, capfd):
    refused = hospital.retrain("structured")
    assert "the source narrative is left out" in capfd.readouterr().err
    assert refused.decision == "rejected"
    assert "ROUGE-L on source narrative, against the champion" in failures(refused)
    assert "radsum retire narrative" in failures(refused)["source narrative is still served"]

    # Forcing it ends no service. The source has its own anchor, from after it joined.
    assert (
        radsum("promote", refused.candidate.version, "--force", "--reason", "Urgent.").exit_code
        == 0
    )
    assert current_state(Store.open()).anchors["narrative"].version == 2
    as_bad = failures(hospital.retrain("structured", predictor__epochs=2))
    assert "ROUGE-L on source narrative, against the anchor" in as_bad
    assert not [name for name in as_bad if name.endswith("against the champion")]

    assert "narrative, structured" in str(radsum("retire", "narative", "--reason", "x").exception)
    for _ in range(2):
        assert radsum("retire", "narrative", "--reason", "The contract ended.").exit_code == 0
    assert radsum("promote", 3, "--reason", "Retired.").exit_code == 0
    *_, retired, promoted = Ledger.read(Store.open()).entries
    assert (retired.number, retired.what) == (6, "retired the source narrative")
    assert (promoted.forced, list(promoted.state.anchors)) == (False, ["structured"])


@pytest.mark.parametrize("content", ["", "id,findings,impression\n"])
def test_an_emptied_export_stops_the_run_though_a_new_one_fills_the_gap(hospital, capfd, content):
    emptied = hospital.export("narrative", 1, [])
    emptied.rename(emptied.with_suffix(".csv")).write_text(content)
    hospital.export("narrative", 3, 150)
    with pytest.raises(InputError, match=r"narrative: it has lost 150 of the 300 .* restore it"):
        hospital.retrain(*BOTH)
    assert "a file holds no reports (first at" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("week", "cause"),
    [
        (SHIFTED, "shifted: they belong to the findings 1 row above. Export those reports again"),
        (OVERWRITTEN, "don't belong to their findings.* Export those reports again"),
        (
            [replace(r, id=f"x{r.id}", patient_id="") for r in sample_reports("narrative", 150, 2)],
            "150 reports repeat others .*week02.* Remove one",
        ),
    ],
    ids=["shifted", "overwritten", "exported again"],
)
def test_a_spoiled_week_stops_the_run(hospital, week, cause):
    hospital.export("narrative", 3, week)
    with pytest.raises(InputError, match=f"narrative: (?=.*week03).*{cause}"):
        hospital.retrain(*BOTH)


def test_an_untrained_summarizer_is_refused_for_its_own_output(hospital):
    untrained = failures(hospital.retrain(*BOTH, seed=1, summarizer__further_epochs=0.02))
    for rival in ("constant baseline", "nearest baseline", "champion's"):
        name = f"radsum-summarizer-narrative: its own ROUGE-L, against the {rival}"
        assert "Train it for longer" in untrained[name]
    assert not [name for name in untrained if "summarizer-structured" in name]


@pytest.mark.skipif(not FULL_SIZE, reason="ten trainings: set RADSUM_TEST_FULL_SIZE=1")
def test_ten_honest_weeks_with_a_source_joining_all_pass(
    embedded, tiny_config, tmp_path, monkeypatch
):
    load_in_this_process(monkeypatch)
    hospital = Hospital(tmp_path, tiny_config)
    for week in range(1, 11):
        sources = BOTH[: 1 + (week >= 5)]
        for style, first in zip(sources, (1, 5), strict=False):
            hospital.export(style, week, 300 if week == first else 30)
        outcome = hospital.retrain(*sources, summarizer__epochs=30)
        assert (week, outcome.decision, failures(outcome)) == (week, "promoted", {})
