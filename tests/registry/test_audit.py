import json
import zipfile
from contextlib import contextmanager

import pytest
from registry_kit import MARKER, SCORES, SETTINGS, offer, pipeline, radsum, step, version
from scripted import Team, load_in_this_process

from radsum.errors import RadsumError
from radsum.promotion.audit import audit
from radsum.registry import models
from radsum.registry.artifacts import read_bytes, write_text
from radsum.registry.ledger import entry_key
from radsum.registry.models import EVALUATION_TAG
from radsum.registry.store import Store
from radsum.runs.run import start_run
from radsum.storage.digests import bytes_digest, file_digests

ENSEMBLE = "radsum-ensemble"


@contextmanager
def altered(workspace, key, change):
    kept = workspace.read(key)
    if change:
        workspace.write(key, kept.replace(*change))
    else:
        workspace.delete(key)
    yield
    workspace.write(key, kept)


def found(store):
    return " ".join(audit(store).mismatches)


def test_it_names_an_edited_removed_or_cut_entry_a_changed_weight_and_a_stray_alias(store):
    champion = pipeline("one").champion
    rejected = version("two")
    offer(rejected, passed=False)
    radsum("hold", "--reason", "It is a holiday.")
    for number, change, mismatch in [
        (1, (b"It ", b"We "), "entry 1 doesn't match the hash in entry 2"),
        (3, (b"It ", b"We "), "entry 3 doesn't match the hash that MLflow recorded"),
        (2, (b"}", b""), "entry 2 is damaged"),
        (3, (b'"format": 2', b'"format": 3'), "entry 3 has a newer format"),
        (2, None, "entry 2 is missing"),
        (3, None, "ends at entry 2, but MLflow has seen entry 3"),
    ]:
        with altered(store.workspace, entry_key(number), change):
            assert mismatch in found(store)
            for blocked in (lambda: offer(rejected), lambda: start_run(SETTINGS)):
                with pytest.raises(RadsumError, match="radsum audit"):
                    blocked()

    store.client.set_registered_model_alias(ENSEMBLE, "champion", "2")
    store.client.delete_registered_model_alias("radsum-pretrained", "champion")
    store.client.set_registered_model_alias("radsum-summarizer-a", "challenger", "1")
    result = radsum("audit")
    assert (result.exception.exit_code, result.stdout.splitlines()) == (
        1,
        [
            "radsum-pretrained@champion points to nothing, but the ledger says version 1.",
            "radsum-ensemble@champion points to version 2, but the ledger says version 1.",
            "radsum-summarizer-a@challenger points to version 1, "
            "but the newest to pass its checks is version 2.",
        ],
    )
    assert models.resolve(store, "champion") == champion
    assert radsum("realign").stdout.count("Corrected") == 3
    assert found(store) == ""

    write_text(store, f"{models.location(store, champion)}/files", "weights.bin", "changed")
    assert "radsum-ensemble version 1: files/weights.bin was changed" in found(store)


def test_it_names_changed_code_records_data_and_versions(one):
    embedded, champion = one
    uri = models.location(embedded, champion)
    split = models.trained_on(embedded, champion)[0]
    with altered(embedded.workspace, f"blobs/{split.digest}", (b"Clear", b"Mass")):
        assert f"snapshot {split.digest[:12]} was changed" in found(embedded)

    write_text(embedded, uri, "pyfunc_model.py", "")
    write_text(embedded, f"{uri}/files", "extra.py", "")
    assert "pyfunc_model.py was changed" in found(embedded)
    assert "files/extra.py was added" in found(embedded)

    record = read_bytes(embedded, uri, "record.json").replace(b'"seed": 0', b'"seed": 1')
    write_text(embedded, uri, "record.json", record.decode())
    assert "record of radsum-ensemble version 1 doesn't match" in found(embedded)
    embedded.client.set_model_version_tag(ENSEMBLE, "1", models.RECORD_TAG, bytes_digest(record))
    assert "not the one that the ledger has" in found(embedded)

    embedded.client.delete_model_version("radsum-pretrained", "1")
    assert "The ledger has radsum-pretrained version 1" in found(embedded)


def test_scores_with_no_record_of_their_time_are_called_unverified(one):
    embedded, first = one
    assert audit(embedded).unverified == [str(first)]
    assert "no record of the scores" in radsum("audit").stderr

    better = SCORES.model_copy(update={"scores": {"served": {"rougeL": 0.9}}})
    again = {"result": type(better), "inputs": {"candidate": first.digest}}
    step(start_run(SETTINGS), "evaluate", lambda _: better, **again)
    assert (found(embedded), audit(embedded).unverified) == ("", [str(first)])


def test_edited_or_removed_scores_are_a_mismatch(embedded, tmp_path, monkeypatch):
    team = Team(tmp_path, monkeypatch)
    load_in_this_process(monkeypatch)
    ref = team.submit(team.train("one", team.right)).candidate
    assert (found(embedded), audit(embedded).unverified) == ("", [])
    embedded.client.set_model_version_tag(ENSEMBLE, "1", EVALUATION_TAG, SCORES.model_dump_json())
    assert found(embedded) == f"{ref}: its scores are not those that its evaluation recorded."
    embedded.client.delete_model_version_tag(ENSEMBLE, "1", EVALUATION_TAG)
    assert "its scores are not" in found(embedded)


def test_the_list_says_which_scores_share_a_test_set(four):
    assert "different test sets" not in radsum("models").stdout
    version("five", tested="xz")
    table, rows = radsum("models").stdout, json.loads(radsum("models", "--json").stdout)["versions"]
    assert "different test sets" in table
    assert [table.count(f"{row['test_set'][:6]} (3 reports)") for row in rows] == [4] * 4 + [1]


def test_the_list_says_when_the_champion_has_the_old_check(one):
    assert "version 1 has the old rule-based check" in radsum("models", "--json").stderr
    pipeline("new", extra_part="radsum-reader")
    assert "old rule-based check" not in radsum("models").stderr


def test_it_changes_nothing_and_exports_evidence_without_patient_text(one, tmp_path):
    before = file_digests(tmp_path / "home")
    assert radsum("audit", "--export", tmp_path / "evidence.zip").stdout.startswith("Clean")
    assert file_digests(tmp_path / "home") == before

    with zipfile.ZipFile(tmp_path / "evidence.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    sums = dict(line.split()[::-1] for line in files.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: bytes_digest(content) for name, content in files.items()}
    assert json.loads(files["audit.json"])["head"] == f"1:{sums[entry_key(1)]}"
    assert f"models/{ENSEMBLE}/1/card.md" in files
    assert not any(MARKER.encode() in content for content in files.values())


def test_the_wrong_folder_is_not_called_clean(embedded, tmp_path, monkeypatch):
    assert "nothing to audit" in str(radsum("audit").exception)
    assert "No model is registered" in str(radsum("lineage", "--patient", "1").exception)
    monkeypatch.setenv("RADSUM_HOME", str(tmp_path / "elsewhere"))
    for command in (
        *("audit", "lineage", "lineage --patient 1", "rollback", "realign", "gc"),
        *("promote 1 --reason Why.", "release --reason Why."),
    ):
        assert "no store" in str(radsum(*command.split()).exception)
    assert not (tmp_path / "elsewhere").exists()


def test_the_ledger_can_move_to_a_place_of_its_own(one, tmp_path, monkeypatch):
    embedded, _ = one
    monkeypatch.setenv("RADSUM_LEDGER", str(tmp_path / "locked"))
    with pytest.raises(RadsumError, match="RADSUM_LEDGER"):
        pipeline("two")
    (tmp_path / "locked").mkdir()
    (tmp_path / "home" / "workspace" / "ledger").rename(tmp_path / "locked" / "ledger")
    assert pipeline("two").decision == "promoted"
    assert Store.open().ledger.list("") == [entry_key(1), entry_key(2)]
    assert embedded.workspace.list("ledger/") == []
    assert radsum("audit", "--export", tmp_path / "evidence.zip").exit_code == 0
    assert entry_key(2) in zipfile.ZipFile(tmp_path / "evidence.zip").namelist()

    monkeypatch.delenv("RADSUM_LEDGER")
    assert "RADSUM_LEDGER" in str(radsum("hold", "--reason", "Why.").exception)
