"""`radsum reproduce`, on a store whose second version was warm-started from its first."""

import json

import pytest
from registry_kit import radsum

from radsum.data.dataset import load_split
from radsum.registry import models
from radsum.registry.store import Store
from radsum.registry.tracking import machine
from radsum.runs.parts.warm_start import CHAIN_FACT
from radsum.storage.digests import file_digests
from radsum.storage.workspace import BLOBS, home_path


@pytest.fixture
def store(retrained, tmp_path, monkeypatch):
    monkeypatch.setenv("RADSUM_HOME", str(retrained.copy(tmp_path).home))
    store = Store.open()
    models.champion(store)  # The first use of a copy rewrites its paths.
    return store


def test_a_version_gets_its_digests_again_and_the_store_is_left_as_it_was(store):
    before = file_digests(home_path())
    parts = ("summarizer-narrative", "predictor", "router", "writer", "ensemble")
    result = radsum("reproduce", 2, "--json", *(f"--part={name}" for name in parts))
    assert result.exit_code == 0, (result.exception, result.stdout)
    found = json.loads(result.stdout)["models"]
    assert sorted(each["name"] for each in found) == sorted(f"radsum-{name}" for name in parts)
    refs = [models.resolve(store, each["version"], each["name"]) for each in found]
    assert [each["reproduced"] for each in found] == [ref.digest for ref in refs]
    assert [line for each in found for line in each["differences"]] == []
    assert any(CHAIN_FACT in models.part_facts(store, ref) for ref in refs)
    assert file_digests(home_path()) == before


def test_the_pretrained_model_is_computed_and_not_taken_from_the_champion(store):
    result = radsum("reproduce", 1, "--part=pretrained")
    assert result.exit_code == 0, result.exception
    assert "Every digest is the same" in result.stdout


def test_a_digest_that_differs_is_shown_with_what_has_changed(store, monkeypatch):
    now = machine.hardware() | {"processor": "another"}
    monkeypatch.setattr("radsum.pipelines.reproduce.hardware", lambda: now)
    monkeypatch.setattr("radsum.registry.records.library_versions", lambda: {"torch": "0.1"})
    monkeypatch.setattr("radsum.steps.train_predictor.positive_weights", lambda *_: (9.0,) * 14)
    result = radsum("reproduce", 1, "--part=predictor")
    assert "1 of 1 digests differ" in str(result.exception)
    for words in ("differs in", "model.safetensors", "0.1 now", "then, another now"):
        assert words in result.stdout


def test_it_refuses_before_training_without_its_data_or_with_an_excluded_patient(store):
    assert "--part must be one of" in str(radsum("reproduce", 1, "--part=other").exception)
    sources = models.dataset_of(store, models.resolve(store, 1)).sources
    held_out = next(load_split(store.workspace, sources["structured"].validation))
    radsum("exclude", "--patient", held_out.patient_id, "--reason=Asked.")
    refused = radsum("reproduce", 1, "--part=writer", "--part=predictor")
    assert "now excluded" in str(refused.exception)
    assert "started" not in refused.stderr
    store.workspace.delete(BLOBS + sources["narrative"].train.digest)
    assert "is gone" in str(radsum("reproduce", 1, "--part=predictor").exception)
