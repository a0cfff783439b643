"""A champion is served with only the packages that the serving image installs."""

import json
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from servers import serving, wait_for
from sites import Site

import radsum
from radsum.registry.drafts import read_drafts

PROJECT = Path(radsum.__file__).parents[1]
TRAINING = ("torch", "transformers", "deepspeed", "kfp", "great_expectations", "optuna", "peft")
TOKEN = "a token of some length"
REPORT = {"id": "1", "findings": "There is a small left pleural effusion. The heart is normal."}
PAGES = (
    *("/", "/docs", "/samples", "/metrics", "/versions", "/versions/1", "/versions/2"),
    *("/versions/2/differences", "/versions/2/lineage", "/versions/2/evaluation"),
)


def serving_distributions():
    lines = (PROJECT / "components" / "serving-requirements.txt").read_text().splitlines()
    waiting = [Requirement(text) for line in lines if (text := line.partition("#")[0].strip())]
    found = {}
    while waiting:
        wanted = waiting.pop()
        if (key := (canonicalize_name(wanted.name), *sorted(wanted.extras))) not in found:
            found[key] = distribution(wanted.name)
            for each in map(Requirement, found[key].requires or ()):
                extras = ({"extra": extra} for extra in ("", *wanted.extras))
                waiting += [each] * (not each.marker or any(map(each.marker.evaluate, extras)))
    return found.values()


class ServingSite(Site):
    """Its Python sees no installed package but those that are linked into `packages`."""

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-S", "-m", "radsum", *arguments]
        env = self.env | {"PYTHONPATH": str(self.folder / "packages"), "RADSUM_TOKEN": TOKEN}
        return subprocess.Popen(command, cwd=self.folder, env=env, text=True, **pipes | options)


@pytest.fixture(scope="module")
def site(retrained, tmp_path_factory):
    folder = retrained.copy(tmp_path_factory.mktemp("serving")).folder
    tops = {"radsum": PROJECT / "radsum"}
    for each in serving_distributions():
        names = {file.parts[0] for file in each.files} - {"..", "__pycache__"}
        tops |= {name: each.locate_file(name) for name in names}
    (folder / "packages").mkdir()
    for name, path in tops.items():
        (folder / "packages" / name).symlink_to(path)
    metadata = folder / "packages" / "radsum-0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: radsum\nVersion: 0\n")
    assert tops.keys().isdisjoint(TRAINING)
    return ServingSite(folder, {})


def test_it_serves_records_and_shows_the_review_pages(site):
    signed_in = {"headers": {"Authorization": f"Bearer {TOKEN}"}}
    with serving(site, "--record", "--shadow") as server:
        server.wait_for_log("The challenger is version 2.")
        answer = server.post("/summarize", {"reports": [REPORT]}, **signed_in)
        assert "effusion" in answer.json()["results"][0]["impression"].lower()
        assert server.post("/inspect", REPORT, **signed_in).ok
        for page in PAGES:
            assert server.get(page, **signed_in).ok, page
        wait_for(lambda: len(list(read_drafts(site.store()))) == 2)
    assert "not installed" not in server.log.read_text()


def test_it_summarizes_and_says_which_library_training_lacks(site):
    drafted = site.radsum("summarize", "-", stdin=json.dumps(REPORT))
    assert "effusion" in json.loads(drafted.stdout)["impression"].lower()
    refused = site.radsum("run", "--sample", code=1)
    assert refused.stderr.startswith("Error: This needs the Python package torch,")
