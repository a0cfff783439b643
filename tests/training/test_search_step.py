"""The search stage, through the real step harness and MLflow."""

from radsum.data.sample.reports import sample_sources
from radsum.registry.store import Store
from radsum.runs.config.settings import RunSettings
from radsum.runs.run import REUSED_TAG, start_run
from radsum.steps.prepare import prepare
from radsum.steps.search import search
from radsum.steps.train_summarizer import train_summarizer

SPACE = {
    "enabled": True,
    "learning_rate": [1e-3, 4e-3],
    "epochs": [12],
    "batch_size": [8, 16],
    "unpruned_trials": 1,
    "max_tokens": [2, 32],
    "beams": [2],
    "no_repeat_ngram": [4],
}


def searched(config, trials):
    data = {"sources": {"one": sample_sources()["structured"]}}
    run = start_run(RunSettings(**config, data=data, search=SPACE | {"trials": trials}))
    dataset = prepare(run)
    tuned = search(run, dataset, None)
    summarizer = train_summarizer(tuned, dataset, "one", None)
    client = Store.open().client
    experiment = client.get_run(run.id).info.experiment_id
    nested = client.search_runs([experiment], f"tags.mlflow.parentRunId = '{run.id}'")
    return tuned.settings, summarizer, {each.info.run_name: each.data for each in nested}


def test_trials_are_nested_runs_and_a_longer_search_reuses_them(tiny_config, tmp_path, monkeypatch):
    monkeypatch.setenv("RADSUM_HOME", str(tmp_path))
    _, first_summarizer, _ = searched(tiny_config, 2)
    assert first_summarizer.version == 1, "the search's own fit is the one that is used"
    settings, _, runs = searched(tiny_config, 4)

    trials = [runs[f"search-trial-{number}"] for number in (1, 2, 3, 4)]
    assert [REUSED_TAG in trial.tags for trial in trials] == [True, True, False, False]
    assert any(trial.metrics["pruned"] for trial in trials)
    best = max(trials, key=lambda trial: trial.metrics.get("harmonic_mean", -1))
    assert best.metrics["harmonic_mean"] > 0
    assert settings.summarizer.learning_rate == float(best.params["learning_rate"])
    assert (settings.ensemble.decoding.max_tokens, settings.ensemble.decoding.beams) == (32, 2)
