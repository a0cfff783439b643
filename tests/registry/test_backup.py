"""`radsum backup` and `radsum restore`."""

import io
import json
import os
import stat
import tarfile

import pytest
from registry_kit import assert_champion_is, pipeline, radsum
from released_store import FAMILIAR, NEW_REPORTS, RELEASED, unpack

from radsum import api
from radsum.errors import InputError
from radsum.registry import models
from radsum.registry.artifacts import scratch_folder
from radsum.registry.backup import save
from radsum.registry.backup.archive import MANIFEST
from radsum.registry.backup.restore import restore
from radsum.registry.gc import collect
from radsum.registry.store import Store
from radsum.storage.digests import bytes_digest
from radsum.storage.workspace import home_path


@pytest.fixture
def restored(tmp_path, monkeypatch):
    def restore_elsewhere():
        home_path().rename(tmp_path / "lost")
        monkeypatch.setenv("RADSUM_HOME", str(tmp_path / "else where"))
        result = radsum("restore", tmp_path / "backup.tar")
        assert result.exit_code == 0, result.exception
        return Store.open()

    return restore_elsewhere


def test_a_store_restored_elsewhere_audits_clean_and_drafts_the_same(embedded, restored, tmp_path):
    unpack(RELEASED / "0.3.0.tar.xz", home_path())
    champion, reports = models.champion(embedded), NEW_REPORTS[:FAMILIAR]
    drafts = list(api.summarize(reports))
    embedded.workspace.write("checkpoints/a/state", b"state")
    with scratch_folder() as scratch:
        (scratch / "reports").write_text("text")
        made = json.loads(radsum("backup", tmp_path / "backup.tar", "--json").stdout)
    assert made["ledger_entries"] == len(embedded.ledger.list("ledger/"))
    assert stat.S_IMODE((tmp_path / "backup.tar").stat().st_mode) == 0o600
    assert "is intact" in radsum("restore", "--check", tmp_path / "backup.tar").stdout

    store = restored()
    assert {each.name for each in home_path().iterdir()} == {
        *(".gitignore", "artifacts", "mlflow.db", "workspace"),
    }
    assert not store.workspace.list("checkpoints/")
    assert not [path for path in home_path().rglob("[!.]*") if path.stat().st_mode & 0o077]
    assert_champion_is(store, champion)
    assert list(api.summarize(reports)) == drafts


@pytest.mark.parametrize("when", ["_snapshot", "_artifacts"])
def test_a_run_and_a_collection_during_the_backup_leave_it_consistent(
    embedded, restored, tmp_path, monkeypatch, when
):
    champions, original = [pipeline("one").candidate], getattr(save, when)

    def interrupted(*arguments):
        result = original(*arguments)
        if len(champions) == 1:
            champions.append(pipeline("two").candidate)
            if when == "_artifacts":
                collect(embedded, 0, lambda garbage: None)
        return result

    monkeypatch.setattr(save, when, interrupted)
    monkeypatch.setattr(save, "_PAUSE_SECONDS", 0)
    save.back_up(tmp_path / "backup.tar")
    store = restored()
    assert_champion_is(store, champions[1])
    weights = models.fetch(store, champions[1]) / "weights.bin"
    (part,) = models.parts_of(store, champions[1])
    assert weights.samefile(models.fetch(store, part) / "weights.bin")


def test_work_that_ends_during_the_backup_is_done_again(embedded, restored, tmp_path, monkeypatch):
    """Its step results would name versions that the copied database lacks."""
    first, original = pipeline("one").candidate, save._snapshot_with_ledger

    def then_a_run(*arguments):
        entries = original(*arguments)
        pipeline("two")
        return entries

    monkeypatch.setattr(save, "_snapshot_with_ledger", then_a_run)
    save.back_up(tmp_path / "backup.tar")
    store = restored()
    assert_champion_is(store, first)
    assert_champion_is(store, pipeline("two").candidate)


def test_nothing_is_overwritten_and_other_stores_are_refused(embedded, tmp_path, monkeypatch):
    backup = tmp_path / "backup.tar"
    save.back_up(backup)
    for command, file, words in (
        ("backup", backup, "exists already"),
        ("backup", home_path() / "backup.tar", "inside the store"),
        ("restore", backup, "never overwrites"),
    ):
        assert words in str(radsum(command, file).exception)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/other.db")
    assert "embedded store" in str(radsum("backup", tmp_path / "new.tar").exception)
    assert "unset MLFLOW_TRACKING_URI" in str(radsum("restore", backup).exception)


def archive(path, *extra, listed=b"data", manifest=True):
    """Each extra is a member's name, type and link target."""
    files = {"mlflow.db": bytes_digest(listed)} | {each[0]: bytes_digest(b"") for each in extra}
    summary = {"created": "2026-01-01T00:00Z", "radsum": "0", "ledger_entries": 0, "files": files}
    members = [("mlflow.db", tarfile.REGTYPE, "", b"data"), *((*each, b"") for each in extra)]
    members += [(MANIFEST, tarfile.REGTYPE, "", json.dumps(summary).encode())] * manifest
    with tarfile.open(path, "w") as tar:
        for name, kind, link, content in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname, member.size = kind, link, len(content)
            tar.addfile(member, io.BytesIO(content))
    return path


BAD = {
    "parent": lambda path: archive(path, ("workspace/../../../out", tarfile.REGTYPE, "")),
    "absolute": lambda path: archive(path, (str(path.with_name("out")), tarfile.REGTYPE, "")),
    "symlink": lambda path: archive(path, ("workspace/a", tarfile.SYMTYPE, str(path.parent))),
    "hard link": lambda path: archive(path, ("workspace/a", tarfile.LNKTYPE, str(path))),
    "pipe": lambda path: archive(path, ("workspace/a", tarfile.FIFOTYPE, "")),
    "twice": lambda path: archive(path, ("mlflow.db", tarfile.REGTYPE, "")),
    "changed": lambda path: archive(path, listed=b"other"),
    "no manifest": lambda path: archive(path, manifest=False),
    "cut short": lambda path: os.truncate(archive(path), 514),
    "no tar": lambda path: path.write_text("text"),
    "absent": lambda path: None,
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_backup_is_refused_and_leaves_nothing(fault, tmp_path, monkeypatch):
    monkeypatch.setenv("RADSUM_HOME", str(tmp_path / "home"))
    BAD[fault](tmp_path / "bad.tar")
    with pytest.raises(InputError, match=r"bad\.tar"):
        restore(tmp_path / "bad.tar")
    assert {path.name for path in tmp_path.rglob("*")} <= {"bad.tar", "home", ".gitignore"}
