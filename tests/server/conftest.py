import pytest
from servers import serving, serving_here
from sites import MARKER, Site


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
