import os

import pytest
from jobs import Jobs
from tiny import tiny_bart


@pytest.fixture(scope="session")
def bart(tmp_path_factory):
    """Tiny, unless RADSUM_TEST_FULL_SIZE asks for bart-base's layers."""
    full_size = bool(os.environ.get("RADSUM_TEST_FULL_SIZE"))
    return tiny_bart(tmp_path_factory.mktemp("bart"), full_size=full_size)


@pytest.fixture
def jobs(bart, tmp_path, monkeypatch):
    monkeypatch.setenv("RADSUM_WORKSPACE", str(tmp_path / "workspace"))
    return Jobs(bart, tmp_path)
