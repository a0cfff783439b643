"""What each release stored opens whole in today's code."""

import json

import pytest
from pydantic import TypeAdapter
from registry_kit import (
    SCORES,
    SETTINGS,
    assert_champion_is,
    patient,
    pipeline,
    radsum,
    step,
)
from released_store import RELEASED, unpack

from radsum.data.dataset import Dataset, Split, load_corpus, load_split
from radsum.promotion.approve import gate_settings
from radsum.promotion.gate.data import impressions_on_tests
from radsum.registry import models
from radsum.registry.history import run_settings
from radsum.registry.ledger import Ledger
from radsum.registry.lineage.graph import lineage_of, trained_with
from radsum.registry.patients import Patients
from radsum.registry.pyfunc_model import Drafter
from radsum.registry.refs import Candidate, ModelRef
from radsum.registry.relocation import local_path
from radsum.registry.reuse import STEPS, find_finished
from radsum.runs.run import start_run
from radsum.runs.settings import RunSettings
from radsum.storage.workspace import home_path


@pytest.fixture(params=sorted(RELEASED.glob("*.jsonl")), ids=lambda path: path.stem)
def released(request, embedded):
    unpack(request.param, home_path())
    return embedded


def holds(now, stored):
    """Whether `now` has all that was stored. It may have new keys."""
    if isinstance(stored, dict):
        return all(key in now and holds(now[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds, now, stored))
    return now == stored


def test_no_stored_field_is_lost(released):
    workspace, refs = released.workspace, list(map(models.ref_of, models.versions(released)))
    stored = [json.loads(workspace.read(key)) for key in workspace.list("ledger/")]
    assert [entry["action"] for entry in stored] == [
        *("promoted", "rejected", "challenger", "promoted"),
        *("anchor", "rollback", "release", "hold"),
    ]
    assert holds([entry.model_dump(mode="json") for entry in Ledger.read(released).entries], stored)

    assert len(refs) == 5
    for ref in refs:
        record = (local_path(models.location(released, ref)) / "record.json").read_text()
        assert holds(models.record_of(released, ref).model_dump(mode="json"), json.loads(record))

    results, kinds = TypeAdapter(Dataset | ModelRef | Candidate | Split | int), set()
    for key in workspace.list(STEPS):
        result = results.validate_python(find_finished(workspace, key.removeprefix(STEPS)).result)
        kinds.add(type(result))
        assert holds(
            results.dump_python(result, mode="json"), json.loads(workspace.read(key))["result"]
        )
    assert len(kinds) == 5

    second = models.resolve(released, 2)
    settings = json.loads(run_settings(released, second))
    settings.pop("format", None)
    assert holds(RunSettings.model_validate(settings).model_dump(mode="json"), settings)
    assert holds(gate_settings(released, second).promotion.model_dump(), settings["promotion"])

    assert lineage_of(released, second).evaluation == SCORES
    dataset = models.dataset_of(released, second)
    reports = list(load_split(workspace, dataset.sources["a"].test))
    assert [each.patient_id for each in reports] == [patient("a"), patient("b")]
    assert list(map(Patients(workspace).exclusion_filter(), reports)) == [False, True]
    assert impressions_on_tests(released, second, dataset) == ["Kept.", "Kept."]
    (corpus,) = models.record_of(released, models.champion(released, "radsum-pretrained")).corpus
    assert list(load_corpus(workspace, corpus)) == ["Clear."]
    learners = {name: len(trained_with(released, [("patient", patient(name))])) for name in "abcd"}
    assert learners == {"a": 4, "b": 2, "c": 5, "d": 0}


def test_it_is_served_audited_and_built_upon(released, tmp_path):
    first = models.resolve(released, 1)
    assert_champion_is(released, first)
    report = {"id": "r", "findings": "Clear."}
    draft = {"id": "r", "impression": "one", "model_version": 1}
    (tmp_path / "new.jsonl").write_text(json.dumps(report))
    assert json.loads(radsum("summarize", tmp_path / "new.jsonl").stdout) == draft
    assert Drafter(local_path(models.location(released, first))).draft([report]) == [draft]

    same = {"code": [], "settings": {"epochs": 1.5}, "inputs": {"a": "b"}}
    assert step(start_run(SETTINGS), "unchanged", lambda step: 8, **same) == 7
    assert radsum("release", "--reason", "Upgraded.").exit_code == 0
    third = pipeline("three", patients="a")
    assert (third.candidate.version, third.verdict.baseline) == (3, first)
    assert_champion_is(released, third.candidate)
