import pytest
from servers import serving
from sites import MARKER


@pytest.fixture(scope="session")
def server(retrained):
    """Serves version 1 as the champion, with version 2 as the challenger."""
    with serving(retrained, "--allow-host=radsum.example") as running:
        running.wait_for_log("The challenger is version 2.")
        yield running
    assert MARKER not in running.log.read_text()
    assert "A request failed" not in running.log.read_text()
