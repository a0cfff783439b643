from pathlib import Path

import pytest

KNOWN_FAILURES = set(Path(__file__).with_name("known_failures.txt").read_text().splitlines())


@pytest.fixture(autouse=True)
def _expect_known_failures(request):
    if request.node.name.partition("@")[0] in KNOWN_FAILURES:
        request.applymarker(pytest.mark.xfail(reason="listed in known_failures.txt", strict=False))
