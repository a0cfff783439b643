"""The server beside clients that are large, slow or gone, and as it stops."""

import select
from contextlib import ExitStack

import pytest
from servers import Scripted, serving, wait_for

from radsum.data.limits import MAX_REPORT_CHARACTERS
from radsum.registry.models import fetch, resolve
from radsum.server import connection, guard

SHORT = {"reports": [{"findings": "Large right pneumothorax."}]}
HELD = {"findings": "HOLD " + "x" * 90_000}


@pytest.fixture
def bundle(steered):
    bundle = Scripted("Normal.")
    steered.follower.models = {"champion": bundle.loaded()}
    yield bundle
    bundle.release.set()


def status(client):
    return int(client.recv(12)[9:])


def test_a_full_bulk_queue_holds_up_no_short_report(steered, bundle):
    with steered.send([HELD] * 40) as client:
        steered.wait_for_pending(40)
        refused = steered.post("/summarize", {"reports": [HELD]})
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        assert steered.post("/summarize", SHORT).status_code == 200
        steered.follower.models = {"champion": Scripted("Other.").loaded(2)}
        bundle.release.set()
        assert status(client) == 200
    assert len(bundle.seen) == 41  # The version that a request met answers all of it.


def test_the_work_of_a_client_that_has_left_is_dropped(steered, bundle):
    with steered.send([HELD] * 10):
        wait_for(lambda: bundle.seen)
    steered.wait_for_pending(0)
    bundle.release.set()
    assert steered.post("/summarize", {"reports": [HELD]}).status_code == 200
    assert len(bundle.seen) == 2
    assert 'path="/summarize",status="499"' in steered.get("/metrics").text


def test_only_a_client_that_keeps_the_server_waiting_is_timed_out(steered, bundle, monkeypatch):
    monkeypatch.setattr(connection, "CLIENT_SECONDS", 1)
    with (
        steered.send([HELD]) as waiting,
        steered.connect() as silent,
        steered.connect() as half_a_head,
        steered.send([HELD], withheld=5) as half_a_body,
    ):
        half_a_head.sendall(b"GET /health HTT")
        assert list(map(status, (silent, half_a_head, half_a_body))) == [408] * 3
        bundle.release.set()
        assert status(waiting) == 200


def test_a_client_that_never_reads_its_reply_is_dropped(steered, monkeypatch):
    monkeypatch.setattr(connection, "CLIENT_SECONDS", 1)
    size = 16 * 2**20  # More than the sockets' buffers hold.
    steered.follower.models = {"champion": Scripted(impression="x" * size).loaded()}
    with steered.send(SHORT["reports"]) as client:
        assert status(client) == 200
        with steered.connect() as later:
            assert status(later) == 408
        assert len(client.makefile("rb").read()) < size


def test_stalled_connections_make_way_for_new_ones(steered, bundle, monkeypatch):
    monkeypatch.setattr(connection, "MAX_CONNECTIONS", 4)
    with ExitStack() as clients:
        waiting = clients.enter_context(steered.send([HELD]))
        wait_for(lambda: bundle.seen)
        stalled = [clients.enter_context(steered.connect()) for _ in range(6)]
        assert list(map(status, stalled[:3])) == [503] * 3
        assert steered.get("/health").status_code == 200
        bundle.release.set()
        assert status(waiting) == 200


def test_bodies_share_one_allowance_that_a_small_one_is_outside(steered, bundle, monkeypatch):
    monkeypatch.setattr(guard, "MAX_HELD_BYTES", 100_000)
    with steered.send([HELD], withheld=5) as one, steered.send([HELD], withheld=5) as other:
        (refused,), _, _ = select.select([one, other], [], [], 30)
        assert status(refused) == 429
        assert steered.post("/summarize", {"reports": [{"findings": "x" * 50_000}]}).ok
    bundle.release.set()
    wait_for(lambda: steered.post("/summarize", {"reports": [HELD]}).ok)


def test_the_server_outlives_truncated_files_and_stops_without_finishing_long_work(site):
    stored = fetch(site.store(), resolve(site.store(), 1))
    with serving(site, "--drain=2") as server:
        server.wait_for_log("The challenger is version 2.")
        before = server.post("/inspect", *SHORT["reports"]).json()
        for path in stored.rglob("*.*"):
            path.write_bytes(b"")
        assert server.post("/inspect", *SHORT["reports"]).json() == before

        sentences = [f"A nodule measures {size} mm." for size in range(200_000)]
        long = [
            {"findings": " ".join(sentences[start::40])[:MAX_REPORT_CHARACTERS]}
            for start in range(40)
        ]
        with server.send(long) as slow, server.send(long[:1], withheld=5) as half_a_body:
            server.wait_for_pending(40)
            server.process.terminate()
            assert server.process.wait(30) == 0
            assert (status(slow), status(half_a_body)) == (503, 503)
    assert "Traceback" not in server.log.read_text()
    assert not any((site.home / "scratch").iterdir())
