"""Each test gets an empty store: the embedded one, or a real server on PostgreSQL and SeaweedFS."""

import itertools
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from registry_kit import FULL_SIZE, copy_of, home_with, pipeline, versions

from radsum.registry import models
from radsum.registry.store import Store

START = Path(__file__).parents[2] / "mlflow" / "start.py"
_numbers = itertools.count()


@pytest.fixture(scope="package")
def server_folder():
    # Not under pytest's own folder, which PostgreSQL's user may be unable to enter.
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture(scope="package")
def server(server_folder):
    """The clients' variables for the stack that mlflow/start.py runs."""
    if not all(map(shutil.which, ("initdb", "postgres", "weed"))):
        pytest.skip("needs PostgreSQL's initdb and postgres, and SeaweedFS's weed, on PATH")
    with subprocess.Popen([sys.executable, START, server_folder], stdout=subprocess.PIPE) as stack:
        try:
            assert stack.stdout.readline(), (server_folder / "mlflow.log").read_text()
            words = shlex.split((server_folder / "client.env").read_text())
            yield dict(word.split("=", 1) for word in words if word != "export")
        finally:
            stack.terminate()


@pytest.fixture(scope="package")
def empty_database(tmp_path_factory):
    with pytest.MonkeyPatch.context() as env:
        home = tmp_path_factory.mktemp("empty")
        env.setenv("RADSUM_HOME", str(home))
        Store.open().client.search_experiments()
    return home / "mlflow.db"


@pytest.fixture
def embedded(tmp_path, monkeypatch, empty_database):
    monkeypatch.setenv("RADSUM_HOME", str(tmp_path / "home"))
    store = Store.open()
    shutil.copy(empty_database, tmp_path / "home")
    return store


@pytest.fixture(scope="package")
def home_of_four(tmp_path_factory, empty_database):
    with home_with(empty_database, tmp_path_factory.mktemp("four")) as home:
        return home, versions(*"abcd")


@pytest.fixture
def four(home_of_four, tmp_path, monkeypatch):
    """An embedded store, and its four versions, which have not been judged."""
    home, refs = home_of_four
    return copy_of(home, tmp_path, monkeypatch), refs


@pytest.fixture(scope="package")
def home_of_one(tmp_path_factory, empty_database):
    with home_with(empty_database, tmp_path_factory.mktemp("one")) as home:
        pipeline("one")
    return home


@pytest.fixture
def one(home_of_one, tmp_path, monkeypatch):
    """An embedded store after `pipeline("one")`, and its champion."""
    store = copy_of(home_of_one, tmp_path, monkeypatch)
    return store, models.champion(store)


@pytest.fixture
def served(tmp_path, monkeypatch, server):
    number = next(_numbers)
    own = {"RADSUM_HOME": str(tmp_path / "home"), "RADSUM_WORKSPACE": f"s3://workspace/{number}"}
    for name, value in (server | own | {"no_proxy": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)
    store = Store.open()
    for model in store.client.search_registered_models():
        store.client.delete_registered_model(model.name)
    if earlier := store.client.get_experiment_by_name("radsum"):
        store.client.rename_experiment(earlier.experiment_id, f"before-{number}")
    return store


@pytest.fixture(params=["embedded", "served"])
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["embedded", "served"])
def store_for_long_test(request):
    if request.param == "served" and not FULL_SIZE:
        pytest.skip("slow on a server: set RADSUM_TEST_FULL_SIZE=1")
    return request.getfixturevalue(request.param)
