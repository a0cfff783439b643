import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import groupby

import psutil
import pytest
import requests
from servers import serving, wait_for

from radsum.promotion.decisions import promote, rollback
from radsum.registry.models import fetch, resolve
from radsum.registry.refs import Verdict
from radsum.server.follower import Follower

REPORT = {"findings": "Small left pleural effusion."}


@pytest.fixture
def site(retrained, tmp_path):
    return retrained.copy(tmp_path)


def promote_second(store):
    second = resolve(store, 2)

    def judge(champion, anchor):
        return Verdict(candidate=second, baseline=champion, checks=(), passed=True)

    promote(store, second, judge, "A test.")


@contextmanager
def mlflow_server(site):
    """`radsum ui` is MLflow's server, on the site's database."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"

    def answers():
        with suppress(requests.ConnectionError):
            return requests.get(url, timeout=30).ok

    def stop():
        if process.poll() is None:
            for each in (*psutil.Process(process.pid).children(recursive=True), process):
                each.kill()

    with site.start("ui", f"--port={port}") as process:
        try:
            wait_for(answers)
            yield url, stop
        finally:
            stop()


def test_promotion_rollback_and_an_outage_fail_no_request(site):
    seen, done = [[] for _ in range(16)], threading.Event()

    def client(versions):
        while not done.is_set():
            reply = server.post("/summarize", {"reports": [REPORT] * 2})
            assert reply.status_code == 200
            (version,) = {row["model_version"] for row in reply.json()["results"]}
            versions.append(version)

    def all_get(version):
        counts = list(map(len, seen))
        wait_for(lambda: all(version in s[n:] for s, n in zip(seen, counts, strict=True)))

    with mlflow_server(site) as (url, stop_mlflow):
        site.env["MLFLOW_TRACKING_URI"] = url
        with serving(site, "--queue=40") as server, ThreadPoolExecutor(16) as pool:
            server.wait_for_log("The challenger is version 2.")
            clients = [pool.submit(client, versions) for versions in seen]
            try:
                all_get(1)
                promote_second(site.store())
                all_get(2)
                rollback(site.store(), "A test.")
                all_get(1)
                stop_mlflow()
                server.wait_for_log("Can't follow the champion")
                all_get(1)
            finally:
                done.set()
                for each in clients:
                    each.result()
            assert server.get("/ready").json() == {"model_version": 1}
            assert server.get("/versions").status_code == 503

            flood = {"reports": [REPORT] * 40}
            replies = list(pool.map(lambda _: server.post("/summarize", flood), range(8)))
            assert {reply.status_code for reply in replies} == {200, 429}
    assert all([version for version, _ in groupby(versions)] == [1, 2, 1] for versions in seen)


def test_a_champion_that_fails_verification_is_not_swapped_in(site, capsys):
    store, failures = site.store(), []
    follower = Follower(store, lambda: failures.append(1))
    promote_second(store)
    follower.refresh()
    rollback(store, "A test.")
    stray = fetch(store, resolve(store, 1)) / "stray"
    stray.touch()
    try:
        follower.refresh()
        follower.refresh()
    finally:
        stray.unlink()
    assert (follower.models["champion"].version, len(failures)) == (2, 2)
    assert capsys.readouterr().err.count("don't match its digest") == 1
    follower.refresh()
    assert {alias: model.version for alias, model in follower.models.items()} == {"champion": 1}
