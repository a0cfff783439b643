"""What each release stored opens whole in today's code, in another place than it was written."""

import json
import shutil

import pytest
from mlflow.pyfunc import load_model
from pydantic import TypeAdapter
from registry_kit import SETTINGS, assert_champion_is, patient, pipeline, radsum, step
from released_store import FAMILIAR, RELEASED, drafts_of, unpack

from radsum import api
from radsum.data.dataset import Dataset, Split, load_corpus, load_split
from radsum.evaluation.summary import EvaluationSummary
from radsum.promotion.approve import gate_settings
from radsum.promotion.audit import audit
from radsum.promotion.gate.data import impressions_on_tests
from radsum.registry import models
from radsum.registry.history import run_settings
from radsum.registry.ledger import Ledger
from radsum.registry.lineage.people import look_up
from radsum.registry.patients.exclusions import exclusion_filter
from radsum.registry.refs import Candidate, ModelRef, Outcome
from radsum.registry.relocation import local_path
from radsum.registry.tracking.reuse import STEPS, find_finished
from radsum.report import Report
from radsum.runs.config.settings import RunSettings
from radsum.runs.run import start_run
from radsum.storage.workspace import home_path

STAND_INS, TRAINED = RELEASED / "0.2.0.jsonl", sorted(RELEASED.glob("*.tar.xz"))
RESULTS = TypeAdapter(Dataset | ModelRef | Candidate | EvaluationSummary | Outcome | Split | int)


def each_of(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


def holds(now, stored):
    """Whether `now` has all that was stored. It may have new keys."""
    if isinstance(stored, dict):
        return all(key in now and holds(now[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds, now, stored))
    return now == stored


@each_of([STAND_INS, *TRAINED])
def test_no_stored_field_is_lost(embedded, path):
    unpack(path, home_path())
    workspace = embedded.workspace
    stored = [json.loads(workspace.read(key)) for key in workspace.list("ledger/")]
    assert {entry["action"] for entry in stored} >= {
        *("promoted", "rejected", "challenger", "anchor", "rollback", "release", "hold"),
    }
    assert holds([entry.model_dump(mode="json") for entry in Ledger.read(embedded).entries], stored)

    refs = list(map(models.ref_of, models.versions(embedded)))
    assert len(refs) >= 5
    for ref in refs:
        record = (local_path(models.location(embedded, ref)) / "record.json").read_text()
        assert holds(models.record_of(embedded, ref).model_dump(mode="json"), json.loads(record))

    kinds = set()
    for key in workspace.list(STEPS):
        result = RESULTS.validate_python(find_finished(workspace, key.removeprefix(STEPS)).result)
        kinds.add(type(result))
        assert holds(
            RESULTS.dump_python(result, mode="json"), json.loads(workspace.read(key))["result"]
        )
    assert len(kinds) >= 5

    second = models.resolve(embedded, 2)
    settings = json.loads(run_settings(embedded, second))
    settings.pop("format", None)
    assert holds(RunSettings.model_validate(settings).model_dump(mode="json"), settings)
    assert holds(gate_settings(embedded, second).promotion.model_dump(), settings["promotion"])

    dataset = models.dataset_of(embedded, second)
    test = dataset.sources["a"].test
    assert len(list(load_split(workspace, test))) == test.count
    assert len(impressions_on_tests(embedded, second, dataset)) == test.count
    (corpus,) = models.record_of(embedded, models.champion(embedded, "radsum-pretrained")).corpus
    assert len(list(load_corpus(workspace, corpus))) == corpus.count


@each_of(TRAINED)
def test_a_trained_model_writes_what_it_wrote(embedded, path):
    expected = unpack(path, home_path())
    drafts = expected["drafts"]
    assert len(set(expected["beams"])) > 1
    now = drafts_of(api.load(), expected["reports"])
    assert holds(now, {"drafts": drafts, "beams": expected["beams"][:FAMILIAR]})
    rows = [{"id": str(number), **each} for number, each in enumerate(expected["reports"])]
    folder = local_path(models.location(embedded, models.champion(embedded)))
    assert holds(load_model(str(folder)).predict(rows), drafts)


@each_of(TRAINED)
def test_it_is_listed_audited_and_built_upon_and_keeps_its_exclusions(embedded, path):
    expected = unpack(path, home_path())
    listing, first = radsum("models", "--parts", "--json"), models.resolve(embedded, 1)
    assert holds(json.loads(listing.stdout), expected["models"])
    assert ("old rule-based check" in listing.stderr) == path.name.startswith("0.3.0")
    assert "--force" in str(radsum("rollback", "--to", 2).exception)
    assert_champion_is(embedded, first)
    assert audit(embedded).unverified == []
    splits = json.loads(radsum("lineage", "--json").stdout)["data"]
    assert [bool(each["dates"]) for each in splits] == [True] * 3

    theirs = [Report("", "", patient_id=each) for each in expected["excluded"]]
    assert all(map(exclusion_filter(embedded), theirs))
    assert radsum("release", "--reason", "Upgraded.").exit_code == 0
    shutil.rmtree(home_path() / "workspace" / "lineage" / "excluded", ignore_errors=True)
    assert all(map(exclusion_filter(embedded), theirs))  # The ledger has taken them over.

    third = pipeline("three", patients="a")
    assert (third.candidate.version, third.verdict.baseline) == (3, first)
    assert radsum("gc", "--keep-days=0", "--yes").exit_code == 0
    assert_champion_is(embedded, third.candidate)


def test_the_oldest_store_is_served_searched_and_built_upon(embedded, tmp_path):
    unpack(STAND_INS, home_path())
    (tmp_path / "new.jsonl").write_text(json.dumps({"id": "r", "findings": "Clear."}))
    draft = {"id": "r", "impression": "one", "model_version": 1}
    assert holds(json.loads(radsum("summarize", tmp_path / "new.jsonl").stdout), draft)
    uses = {name: len(look_up(embedded, [("patient", patient(name))]).versions) for name in "abcd"}
    assert uses == {"a": 4, "b": 2, "c": 5, "d": 0}

    same = {"code": [], "settings": {"epochs": 1.5}, "inputs": {"a": "b"}}
    assert step(start_run(SETTINGS), "unchanged", lambda step: 8, **same) == 7
    assert radsum("release", "--reason", "Upgraded.").exit_code == 0
    assert_champion_is(embedded, pipeline("three", patients="a").candidate)
    assert "must retrain" in radsum("exclude", "--patient", patient("b")).stdout
    withdrawn = radsum("exclude", "--withdraw", "--patient", patient("b"), "--reason", "Consent.")
    assert withdrawn.stdout == "No version must be retrained.\n"
