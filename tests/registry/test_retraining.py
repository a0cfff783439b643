"""Tiny models that really learn the sample, judged by the gate with its default settings."""

import shutil

from registry_kit import FULL_SIZE, assert_champion_is
from scripted import load_in_this_process
from sites import write_reports

from radsum.data.sample.reports import sample_reports
from radsum.inference.clinical.labeler import RuleLabeler
from radsum.registry import models, reuse
from radsum.runs.run import finish_run, start_run
from radsum.runs.settings import RunSettings
from radsum.steps.assemble import assemble
from radsum.steps.evaluate import evaluate
from radsum.steps.prepare import prepare
from radsum.steps.promote import promote
from radsum.steps.register import register
from radsum.steps.sources import train_base
from radsum.steps.train_predictor import train_predictor


def retrain(config):
    """A one-source run's steps, in this process."""
    run = start_run(RunSettings.model_validate(config))
    dataset = prepare(run)
    summarizer, predictor = train_base(run, dataset, None), train_predictor(run, dataset)
    candidate = assemble(run, dataset, [summarizer], predictor, None)
    evaluation = evaluate(run, dataset, candidate)
    outcome = promote(run, dataset, register(run, candidate, evaluation), evaluation)
    finish_run(run, None)
    return outcome


def test_another_seed_passes_and_training_on_the_test_reports_does_not(
    store_for_long_test, tiny_config, tmp_path, monkeypatch
):
    store = store_for_long_test
    load_in_this_process(monkeypatch)
    reports = write_reports(tmp_path / "reports.jsonl", sample_reports("narrative", 600))
    config = tiny_config | {"data": {"sources": {"main": str(reports)}, "test_share": 0.2}}
    summarizer = config["summarizer"] | {"epochs": 30 if FULL_SIZE else 12}
    first, second = (retrain(config | {"summarizer": summarizer, "seed": seed}) for seed in (0, 1))
    assert (first.decision, second.verdict.failures) == ("promoted", [])
    assert second.verdict.baseline == first.candidate
    parts = [models.parts_of(store, each.candidate) for each in (first, second)]
    assert len({part.digest for both in parts for part in both}) == 4

    leaked = retrain(config | {"summarizer": summarizer | {"epochs": 1, "fit_on": "all"}})
    check = leaked.verdict.failures[0]
    assert (check.name, check.numbers) == ("not trained on test reports", {"trained_on": 130})
    assert_champion_is(store, second.candidate)


def test_the_predictor_trains_again_for_new_labels_but_not_for_new_rules_alone(
    embedded, tiny_config, tmp_path, monkeypatch
):
    reports = write_reports(tmp_path / "reports.jsonl", sample_reports("narrative", 40))
    config = {"data": {"sources": {"main": str(reports)}}}
    config["predictor"] = tiny_config["predictor"] | {"epochs": 1}
    run = start_run(RunSettings.model_validate(config))
    dataset = prepare(run)
    assert train_predictor(run, dataset).version == 1

    monkeypatch.setattr(reuse, "PACKAGE", shutil.copytree(reuse.PACKAGE, tmp_path / "radsum"))
    (reuse.PACKAGE / "clinical" / "cues.py").write_text("# Changed.")
    assert train_predictor(run, dataset).version == 1
    monkeypatch.setattr(RuleLabeler, "label", lambda _, texts: [{"Edema": "positive"}] * len(texts))
    assert train_predictor(run, dataset).version == 2
