import os

import pytest
from registry_kit import FULL_SIZE
from sites import LENIENT
from weekly import Hospital

from radsum.data.dataset import load_split
from radsum.pipelines.dry_run import dry_run
from radsum.promotion.exclude import exclude
from radsum.registry.models import (
    ancestors,
    champion,
    must_retrain,
    part_facts,
    parts_of,
    record_of,
    trained_on,
)
from radsum.registry.store import Store
from radsum.runs.parts.sampling import Sampler, content_key

SOURCE, SUMMARIZER = "structured", "radsum-summarizer-structured"
QUICK = {"summarizer__epochs": 8, "promotion": LENIENT}


@pytest.fixture(scope="module")
def hospital(tmp_path_factory, tiny_config):
    """After a first week and a warm-started second. The tests go on from each other."""
    folder = tmp_path_factory.mktemp("warm")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "RADSUM_HOME", str(folder / "home"))
        hospital = Hospital(folder, tiny_config)
        for week, reports in enumerate((160, 20)):
            hospital.export(SOURCE, week, reports)
            assert hospital.retrain(SOURCE, **QUICK).decision == "promoted"
        yield hospital


def planned(hospital, **changes):
    plan = dry_run(hospital.settings(SOURCE, **QUICK | changes))
    return {each.step: each for each in plan.steps}


def test_a_week_goes_on_from_the_champions_parts(hospital):
    store = Store.open()
    parts = {part.name: part for part in parts_of(store, champion(store))}
    for name in (SUMMARIZER, "radsum-reader", "radsum-predictor"):
        assert part_facts(store, parts[name])["warm_starts"] == "1"
        assert [(each.name, each.version) for each in parts_of(store, parts[name])] == [(name, 1)]
    assert parts["radsum-writer"].version == 1


def test_a_warm_start_reads_every_new_report_and_a_sample_of_the_old(hospital):
    store = Store.open()
    part = champion(store, SUMMARIZER)
    (today,), (earlier,) = (record_of(store, p).trained_on for p in (part, *parts_of(store, part)))
    learned = set(map(content_key, load_split(store.workspace, earlier)))
    new = [each for each in load_split(store.workspace, today) if content_key(each) not in learned]
    read = list(Sampler(store.workspace, 0, learned, len(new) / today.count).reports([today]))
    assert new
    assert set(new) < set(read)
    assert len(read) == pytest.approx(2 * len(new), abs=1)


def test_a_dry_run_of_unchanged_data_reuses_all_and_records_nothing(hospital):
    store = Store.open()
    runs = len(store.client.search_runs([store.experiment_id]))
    steps = planned(hospital, pretrain__enabled="auto")
    assert [name for name, each in steps.items() if each.action == "run"] == ["promote"]
    assert "too little text" in steps["pretrain"].why
    assert len(store.client.search_runs([store.experiment_id])) == runs


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({}, "warm-started from version 2"),
        ({"summarizer__learning_rate": 1e-3}, "recipe has changed (learning_rate)"),
        ({"warm_start__most_in_a_row": 1}, "most_in_a_row is 1"),
        ({"warm_start__enabled": False}, "warm_start.enabled is false"),
        ({"pretrain__enabled": True}, "afresh"),
    ],
)
def test_a_dry_run_says_why_a_part_starts_where_it_does(hospital, changes, why):
    hospital.export(SOURCE, 2, 20)
    step = planned(hospital, **{"pretrain__enabled": False} | changes)[f"summarizer-{SOURCE}"]
    assert (step.action, step.seconds > 0) == ("run", True)
    assert why in step.why


def test_an_exclusion_leaves_no_ancestor_that_saw_the_patient(hospital):
    for week in range(2, 5) if FULL_SIZE else ():  # Then it comes in the sixth week, not the third.
        hospital.export(SOURCE, week, 20)
        assert hospital.retrain(SOURCE, **QUICK).decision == "promoted"
        assert part_facts(Store.open(), champion(Store.open(), SUMMARIZER))["warm_starts"] == str(
            week
        )
    store = Store.open()
    first = ancestors(store, champion(store, SUMMARIZER))[-1]
    patient = next(load_split(store.workspace, record_of(store, first).trained_on[0])).patient_id
    exclude(store, [("patient", patient)], "consent withdrawn")
    assert must_retrain(store, champion(store))

    assert hospital.retrain(SOURCE, **QUICK).decision == "promoted"
    splits = trained_on(store, champion(store))
    seen = {report.patient_id for split in splits for report in load_split(store.workspace, split)}
    assert seen
    assert patient not in seen


def test_an_untrained_writer_is_refused_and_the_next_run_trains_afresh(hospital):
    hospital.export(SOURCE, 6, 20)
    outcome = hospital.retrain(SOURCE, **QUICK, writer__least_lead=0.05)
    assert outcome.decision == "rejected"
    assert any("writer.least_lead" in check.detail for check in outcome.verdict.failures)
    assert "rejected" in planned(hospital, pretrain__enabled=False)[f"summarizer-{SOURCE}"].why
