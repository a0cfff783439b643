"""`radsum serve` on loopback: as a real process, or in a thread for a test to steer."""

import json
import socket
import threading
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import requests

from radsum.promotion.decisions import promote
from radsum.registry.models import resolve
from radsum.registry.refs import ENSEMBLE, ModelRef, Verdict
from radsum.server.app import create_app
from radsum.server.listen import http_server
from radsum.server.models.loading import LoadedModel
from radsum.server.service import Service
from radsum.server.sockets import listen


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return found


class Server:
    def __init__(self, url, **parts):
        self.url = url
        vars(self).update(parts)

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=30, **options)

    def post(self, path, body=None, **options):
        return requests.post(self.url + path, json=body, timeout=30, **options)

    def connect(self):
        return socket.create_connection(("127.0.0.1", urlsplit(self.url).port), timeout=30)

    def send(self, reports, withheld=0):
        """Posts on a connection that is left open, keeping back the body's last bytes."""
        body, connection = json.dumps({"reports": reports}), self.connect()
        head = "POST /summarize HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
        sent = body[: len(body) - withheld]
        connection.sendall(f"{head}content-length: {len(body)}\r\n\r\n{sent}".encode())
        return connection

    def wait_for_pending(self, count):
        wait_for(lambda: f"radsum_pending_reports {count}.0" in self.get("/metrics").text)

    def wait_for_log(self, text):
        wait_for(lambda: text in self.log.read_text())


@contextmanager
def serving(site, *options):
    log = site.folder / "serve.log"
    with log.open("w") as file:
        process = site.start(
            "serve", "--port=0", "--poll=0.2", *options, stdin=None, stdout=file, stderr=file
        )
    try:
        url = wait_for(lambda: log.read_text().partition("Serving at ")[2]).split()[0]
        yield Server(url, log=log, process=process)
    finally:
        process.terminate()
        process.wait(30)


@contextmanager
def serving_here(store, scratch, *, queue=2000, token=None, **recording):
    """It has no model until the test gives its `follower` one, or refreshes it."""
    service, listener = Service(store, scratch, queue, **recording), listen("127.0.0.1", 0)
    server = http_server(create_app(service, hosts=[], token=token), drain=0)
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield Server(f"http://127.0.0.1:{listener.getsockname()[1]}", follower=service.follower)
    finally:
        server.should_exit = True
        thread.join()
        service.close()


class Scripted:
    """A bundle that writes what it is told. A report that says HOLD waits for `release`."""

    def __init__(self, *sentences, **fields):
        self.seen, self.release = [], threading.Event()
        self._row = {
            "impression": " ".join(sentences),
            "source": "chest",
            "observations": {},
            "evidence": [{"sentence": s, "origin": "generated", "findings": []} for s in sentences],
        } | fields

    def loaded(self, version=1, reranker="expectation", warning=None):
        ref = ModelRef(name=ENSEMBLE, version=version, digest="0" * 64)
        return LoadedModel(version, self, ref, reranker, warning)

    def summarize(self, reports):
        self.seen += reports
        if any("HOLD" in report.findings for report in reports):
            assert self.release.wait(60)
        return [{"id": report.id} | self._row for report in reports]

    def trace(self, reports, source=None):
        traced = {"predicted": {"No Finding": True}, "candidates": []}
        return [traced | row for row in self.summarize(reports)]


def promote_second(store):
    second = resolve(store, 2)

    def judge(champion, anchor):
        return Verdict(candidate=second, baseline=champion, checks=(), passed=True)

    promote(store, second, judge, "A test.")
