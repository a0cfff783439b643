"""A folder in which radsum is used as a team would use it: through its command."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import yaml

from radsum.data.dataset import report_fields
from radsum.data.sample.reports import sample_reports
from radsum.registry.store import Store
from radsum.storage.workspace import FolderWorkspace

RADSUM = Path(sys.executable).with_name("radsum")
TINY_CASES = {"bundled_cases": "chest"}  # Tiny models know only the sample's words.
# For tiny models on few reports.
LENIENT = TINY_CASES | {
    "min_reports": 5,
    "baseline_lead": -1,
    "least_margin": 1,
    "max_length_ratio": 100,
}
LETTERS = str.maketrans("0123456789", "bcfhjkmpqw")
MARKER = "zqxmarker"  # Stands for patient text.


def marked_reports(style, count, seed=0):
    """The marker is in every id, and in the text of too few patients for a model to keep it."""
    for place, report in enumerate(sample_reports(style, count, seed)):
        report = replace(report, id=MARKER + report.id, patient_id=MARKER + report.patient_id)
        if place % 3 == 0:
            name = f"{MARKER}{style[0]}{place}x".translate(LETTERS)
            report = replace(
                report,
                findings=f"{report.findings} Discussed with {name}.",
                background=f"{report.background} Sent by {name}.",
            )
        yield report


def write_reports(path, reports):
    path.write_text("".join(json.dumps(report_fields(report)) + "\n" for report in reports))
    return path


class Site:
    def __init__(self, folder, config):
        self.folder = folder
        self.home = folder / ".radsum"
        self.env = os.environ | {"RADSUM_HOME": str(self.home), "OMP_NUM_THREADS": "1"}
        self.config = config | {"data": {"sources": {}}, "promotion": LENIENT}
        self.stderr = ""  # Of every command so far.

    def copy(self, folder):
        """A Site with a ledger and a database of its own, and the same stored models."""
        other = Site(folder, {})
        shutil.copytree(self.home / "workspace", other.home / "workspace")
        shutil.copytree(self.home / "artifacts", other.home / "artifacts")
        shutil.copy(self.home / "mlflow.db", other.home)
        return other

    def store(self):
        return Store(
            f"sqlite:///{self.home / 'mlflow.db'}", FolderWorkspace(self.home / "workspace")
        )

    def write_source(self, style, count):
        path = write_reports(self.folder / f"{style}.jsonl", marked_reports(style, count))
        self.config["data"]["sources"][style] = path.name
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config))

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [RADSUM, *arguments], cwd=self.folder, env=self.env, text=True, **pipes | options
        )

    def radsum(self, *arguments, code=0, stdin=""):
        with self.start(*arguments) as process:
            stdout, stderr = process.communicate(stdin)
        self.stderr += stderr
        assert process.returncode == code, stderr
        return subprocess.CompletedProcess(arguments, code, stdout, stderr)

    def run(self, *arguments):
        return json.loads(self.radsum("run", "config.yaml", "--json", *arguments).stdout)

    def places_with_the_marker(self):
        """Of all on this machine but the workspace, which is where patient text belongs."""
        files = [path for path in self.home.rglob("*") if path.is_file()]
        assert "kfp.log" in {path.name for path in files}
        outside = (path for path in files if not path.is_relative_to(self.home / "workspace"))
        found = [path for path in outside if MARKER.encode() in path.read_bytes()]
        return found + ["stderr"] * (MARKER in self.stderr)

    def writes_the_marker_for_others(self):
        """Even when the findings break off where a marked report has its name."""
        reports = [
            replace(report, findings=f"{report.findings} Discussed with")
            for style in ("structured", "narrative")
            for report in sample_reports(style, 20, seed=3)
        ]
        path = write_reports(self.folder / "others.jsonl", reports)
        drafts = self.radsum("summarize", path).stdout
        assert drafts.count('"impression"') == len(reports)
        return MARKER in drafts.lower()

    def mlflow(self):
        return self.store().client

    def versions(self):
        return {(each.name, int(each.version)) for each in self.mlflow().search_model_versions()}
