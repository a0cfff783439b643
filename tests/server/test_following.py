import gc
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import _lru_cache_wrapper
from itertools import groupby

import psutil
import requests
from released_store import RELEASED, unpack
from servers import promote_second, serving, serving_here, wait_for
from sites import Site

from radsum.promotion.decisions import rollback
from radsum.registry.models import fetch, resolve
from radsum.server.models.follower import Follower

REPORT = {"findings": "Small left pleural effusion."}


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


def test_a_champion_that_fails_verification_is_not_swapped_in(site, tmp_path, capsys):
    store, failures = site.store(), []
    follower = Follower(store, tmp_path, lambda: failures.append(1))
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


def remains(package):
    """What is left in this process of a bundle's code."""
    objects = gc.get_objects()
    caches = (each for each in objects if type(each) is _lru_cache_wrapper)
    return {
        "modules": any(name.startswith(package) for name in sys.modules),
        "caches": any(each.__module__.startswith(package) for each in caches),
        "objects": any(str(type(each).__module__).startswith(package) for each in objects),
    }


def test_a_retired_version_is_unloaded_once_no_request_holds_it(site, tmp_path):
    store, scratch = site.store(), tmp_path / "scratch"
    scratch.mkdir()
    follower = Follower(store, scratch, lambda: None)
    follower.refresh()
    first = follower.models["champion"]
    package = type(first.bundle).__module__.partition(".")[0]
    promote_second(store)
    follower.refresh()
    assert {alias: model.version for alias, model in follower.models.items()} == {"champion": 2}
    assert "impression" in next(first.summarize([REPORT]))
    assert all(remains(package).values())
    del first
    follower.refresh()
    assert not any(remains(package).values())
    assert len(list(scratch.iterdir())) == 1
    assert "impression" in next(follower.models["champion"].summarize([REPORT]))


def test_a_champion_of_an_earlier_release_is_served_with_a_warning(tmp_path, monkeypatch, capsys):
    site = Site(tmp_path, {})
    monkeypatch.setenv("RADSUM_HOME", str(site.home))
    unpack(RELEASED / "0.3.0.tar.xz", site.home)
    with serving_here(site.store(), tmp_path) as server:
        server.follower.refresh()
        assert capsys.readouterr().err.count("has the old rule-based check") == 1
        (row,) = server.post("/summarize", {"reports": [REPORT]}).json()["results"]
        work = server.post("/inspect", REPORT).json()["models"][0]
        assert row["review"] == work["review"] == []
        assert row["impression"] == work["impression"]
        assert "Retrain" in work["warning"]
        mapped = [each.path for each in psutil.Process().memory_maps()]
        assert not [path for path in mapped if path.startswith(str(site.home / "artifacts"))]

        package = type(server.follower.models["champion"].bundle).__module__.partition(".")[0]
        server.follower.models = {}
        server.follower.refresh()
        assert not any(remains(package).values())
