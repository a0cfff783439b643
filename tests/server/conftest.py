import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from servers import serving, serving_here
from sites import MARKER, Site

REFUSED = re.compile("status of (404|422|429|502|503)|ERR_CONNECTION_REFUSED")


@pytest.fixture(scope="session")
def server(retrained):
    """Serves version 1 as the champion, with version 2 as the challenger."""
    with serving(retrained, "--allow-host=radsum.example") as running:
        running.wait_for_log("The challenger is version 2.")
        yield running
    assert MARKER not in running.log.read_text()
    assert "A request failed" not in running.log.read_text()


@pytest.fixture
def site(retrained, tmp_path):
    """The same store, for a test to change."""
    return retrained.copy(tmp_path)


@pytest.fixture
def steered(tmp_path):
    """A server in this process, on an empty store, with room for 40 reports in a queue."""
    site = Site(tmp_path, {})
    site.home.mkdir()
    with serving_here(site.store(), tmp_path, queue=40) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Every test also shows that the page logs no error and loads nothing from elsewhere."""
    pages, faults, loaded = [], [], []

    def visit(server, path="", **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: loaded.append(request.url.startswith(server.url)))
        page.goto(server.url + path)
        return page

    yield visit
    for page in pages:
        page.close()
    assert [fault for fault in faults if not REFUSED.search(fault)] == []
    assert all(loaded)
