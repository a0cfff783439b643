import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radsum.errors import InputError, RadsumError
from radsum.storage.digests import differing_files, file_digests, folder_digest
from radsum.storage.workspace import MissingError, open_workspace, radsum_home


def test_keys_and_blobs_round_trip(store, tmp_path):
    workspace = store.workspace
    for key in ("a/2", "a/1", "ab/1"):
        workspace.write(key, key.encode())
    workspace.write("a/1", b"new")
    assert workspace.list("a/") == ["a/1", "a/2"]
    assert [(each.key, each.size) for each in workspace.scan("ab")] == [("ab/1", 4)]

    workspace.download("a/1", tmp_path / "deep" / "file")
    digest = workspace.put_file(tmp_path / "deep" / "file")
    assert digest == "11507a0e2f5e69d5dfa40a62a1bd7b6ee57e6bcd85c67c9b8431b36fff21c437"
    with workspace.open_blob(digest) as blob:
        assert list(blob) == [b"new"]

    workspace.delete("a/1")
    workspace.delete("a/1")
    assert (workspace.exists("a/1"), workspace.exists("a/2")) == (False, True)
    with pytest.raises(MissingError, match="has no a/1"):
        workspace.read("a/1")


def test_one_of_many_racers_creates_a_key(store):
    together = threading.Barrier(8)

    def claim(key, racer):
        together.wait()
        return store.workspace.create_exclusive(key, b"%d" % racer)

    with ThreadPoolExecutor(8) as pool:
        for key in (f"race/{number}" for number in range(10)):
            won = list(pool.map(claim, [key] * 8, range(8)))
            assert won.count(True) == 1
            assert store.workspace.read(key) == b"%d" % won.index(True)


def test_a_new_home_is_private_and_ignores_itself(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RADSUM_HOME")
    subprocess.run(["git", "init", "-q"], check=True)
    open_workspace().write("blobs/a", b"text")
    assert stat.S_IMODE((tmp_path / ".radsum").stat().st_mode) == 0o700
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""


def test_a_folder_in_use_is_left_as_it_is_but_the_workspace_in_it_is_private(tmp_path, monkeypatch):
    (tmp_path / "notes").touch()
    tmp_path.chmod(0o755)
    monkeypatch.setenv("RADSUM_HOME", str(tmp_path))
    open_workspace().write("blobs/a", b"text")
    assert not (radsum_home() / ".gitignore").exists()
    modes = [stat.S_IMODE(each.stat().st_mode) for each in (tmp_path, tmp_path / "workspace")]
    assert modes == [0o755, 0o700]


def test_bad_places_are_refused(embedded, monkeypatch):
    with pytest.raises(RadsumError, match="leads out"):
        embedded.workspace.write("../mlflow.db", b"")
    for location in ("gs://bucket", "s3://"):
        monkeypatch.setenv("RADSUM_WORKSPACE", location)
        with pytest.raises(InputError, match="RADSUM_WORKSPACE"):
            open_workspace()


FOLDERS = st.dictionaries(st.sampled_from(["a", "b", "c/a", "c/b"]), st.binary(max_size=1))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(first=FOLDERS, second=FOLDERS)
def test_folders_share_a_digest_only_if_they_are_alike(tmp_path_factory, first, second):
    folders = [tmp_path_factory.mktemp("folder") for _ in range(2)]
    for folder, files in zip(folders, (first, second), strict=True):
        (folder / "c").mkdir()
        for name, content in files.items():
            (folder / name).write_bytes(content)
    assert (folder_digest(folders[0]) == folder_digest(folders[1])) == (first == second)
    assert bool(differing_files(*map(file_digests, folders))) == (first != second)
