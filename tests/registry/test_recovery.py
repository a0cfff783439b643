"""After a kill, an outage or a full disk: a champion loads, and the same command finishes."""

import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from select import select

import mlflow.pyfunc
import pytest
from registry_kit import (
    FULL_SIZE,
    SETTINGS,
    exit_code,
    fork,
    judge,
    offer,
    pipeline,
    step,
    version,
    versions,
)

from radsum.errors import RadsumError
from radsum.promotion.audit import audit
from radsum.promotion.decisions import decide, rollback, set_hold
from radsum.registry import models
from radsum.registry.ledger import Ledger
from radsum.registry.store import Store
from radsum.runs.run import start_run

KILLS = int(os.environ.get("RADSUM_TEST_KILLS", 6))
KILLS_A_STORE = 10  # An audit follows each, and takes longer as the store fills.


def assert_champion_loads(store):
    assert (models.fetch(store, models.resolve(store, "champion")) / "weights.bin").read_text()
    source = store.client.get_model_version_by_alias("radsum-ensemble", "champion").source
    with pytest.MonkeyPatch.context() as env:
        env.setenv("MLFLOW_TRACKING_URI", store.uri)
        model = mlflow.pyfunc.load_model(source, suppress_warnings=True)
    assert model.predict([{"findings": "Clear."}])[0]["impression"].endswith("|Clear.|")


@pytest.mark.parametrize("first", range(0, KILLS, KILLS_A_STORE))
def test_a_kill_at_any_point_of_a_run_a_promotion_or_a_rollback(store, first):
    pipeline("first")
    chance, seconds, kills = random.Random(first), {}, first
    wanted = KILLS if FULL_SIZE or store.uri.startswith("sqlite") else 3  # One of each command.

    def commands(name):
        yield "run", partial(pipeline, name)
        yield "promotion", partial(offer, *versions(f"{name} by hand"))
        yield "rollback", lambda: rollback(Store.open(), "Why.")
        set_hold(store, False, "Why.")

    for round_ in range(10 * KILLS):
        for kind, command in commands(f"round {round_}"):
            before, started, victim = Ledger.read(store).length, time.monotonic(), fork(command)
            if kind in seconds:
                time.sleep(chance.uniform(0, seconds[kind]))
                os.kill(victim, signal.SIGKILL)
            code = exit_code(victim)
            assert code in (0, -signal.SIGKILL)
            if code == 0:  # It finished, which tells how long the next one may take.
                seconds[kind] = time.monotonic() - started
                continue
            kills += 1
            assert_champion_loads(store)
            command()
            assert Ledger.read(store).length == before + 1
            assert audit(store).mismatches == []
            if kills == min(wanted, first + KILLS_A_STORE):
                return
    pytest.fail(f"Only {kills} kills landed.")


class Line:
    """A reverse proxy for the server that the test can cut."""

    def __init__(self, port):
        self.up, self.port = True, port
        self.listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                near = self.listener.accept()[0]
                threading.Thread(target=self.relay, args=[near], daemon=True).start()

    def relay(self, near):
        hosts = [b"Host: 127.0.0.1:%d" % port for port in (near.getsockname()[1], self.port)]
        with suppress(OSError), near, socket.create_connection(("127.0.0.1", self.port)) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := (end := select([near, far], [], [])[0][0]).recv(65536)) and self.up:
                (far if end is near else near).sendall(data.replace(*hosts))


@pytest.fixture
def line(served, monkeypatch):
    line = Line(int(served.uri.rpartition(":")[2]))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{line.listener.getsockname()[1]}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    with line.listener:
        yield line
        line.listener.shutdown(socket.SHUT_RDWR)


def test_an_outage_of_the_server(served, line):
    pipeline("one")
    line.up = False
    with pytest.raises(RadsumError, match="unreachable"):
        pipeline("two")
    line.up = True
    second, store = version("two"), Store.open()
    create = store.workspace.create_exclusive

    def claim_and_cut(key, content):
        line.up = False
        return create(key, content)

    store.workspace.create_exclusive = claim_and_cut
    with pytest.raises(RadsumError, match="unreachable"):
        decide(store, second, judge(second), "automatic")
    line.up = True
    assert_champion_loads(served)
    assert "followed the ledger to entry 1 of 2" in " ".join(audit(served).mismatches)
    assert pipeline("two").decision == "promoted"
    assert (Ledger.read(served).length, audit(served).mismatches) == (2, [])


def test_an_outage_of_the_embedded_database(one, tmp_path):
    embedded, _ = one
    second, database = version("two"), tmp_path / "home" / "mlflow.db"
    create, kept = embedded.ledger.create_exclusive, database.read_bytes()

    def claim_and_cut(key, content):
        database.write_bytes(b"?" * len(kept))
        return create(key, content)

    embedded.ledger.create_exclusive = claim_and_cut
    for command in (
        partial(decide, embedded, second, judge(second), "automatic"),
        partial(pipeline, "two"),
    ):
        with pytest.raises(RadsumError, match="MLflow at sqlite"):
            command()
    database.write_bytes(kept)
    assert_champion_loads(embedded)
    assert pipeline("two").decision == "promoted"
    assert (Ledger.read(embedded).length, audit(embedded).mismatches) == (2, [])


def test_training_outlasts_an_outage_and_loses_no_metric(served, line):
    def work(step):
        for at in range(3):
            line.up = at != 1
            step.log_metrics({"loss": at}, at)
        return 0

    step(start_run(SETTINGS), "train", work)
    (run,) = served.client.search_runs([served.experiment_id], "attributes.run_name = 'train'")
    assert len(served.client.get_metric_history(run.info.run_id, "loss")) == 3


def fill_the_disk(empty_database):
    """Runs in a process whose RADSUM_HOME is a small file system of its own."""
    shutil.copy(empty_database, os.environ["RADSUM_HOME"])
    filler, store = Path(os.environ["RADSUM_HOME"], "filler"), Store.open()
    pipeline("first")
    for room in (0, 30_000, 120_000):
        weights = f"{room} " * 2 + "w" * 200_000
        with filler.open("wb") as file:
            disk = os.statvfs(filler)
            os.posix_fallocate(file.fileno(), 0, disk.f_bavail * disk.f_frsize - room)
        with pytest.raises((RadsumError, OSError), match="space"):
            pipeline(weights)
        assert_champion_loads(store)
        filler.unlink()
        assert pipeline(weights).decision == "promoted"
        assert audit(store).mismatches == []


def test_a_full_disk(store, tmp_path, empty_database):
    (tmp_path / "small").mkdir()
    mounted = [
        *("unshare", "--map-root-user", "--mount", "sh", "-c"),
        *('mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"', tmp_path / "small"),
    ]
    if sys.platform != "linux" or subprocess.run([*mounted, "true"], check=False).returncode:
        pytest.skip("needs a mount namespace, for a small file system")
    env = {"RADSUM_HOME": str(tmp_path / "small"), "PYTHONPATH": str(Path(__file__).parents[1])}
    command = [*mounted, sys.executable, __file__, empty_database]
    subprocess.run(command, env=os.environ | env, check=True)


if __name__ == "__main__":
    fill_the_disk(sys.argv[1])
