"""`radsum serve` as a real process on loopback."""

import time
from contextlib import contextmanager

import requests


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return found


class Server:
    def __init__(self, log):
        self.log = log
        self.url = wait_for(lambda: log.read_text().partition("Serving at ")[2]).split()[0]

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=30, **options)

    def post(self, path, body=None, **options):
        return requests.post(self.url + path, json=body, timeout=30, **options)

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
        yield Server(log)
    finally:
        process.terminate()
        process.wait(30)
