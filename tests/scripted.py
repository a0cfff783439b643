"""Models that look their impressions up, taken through the real steps and the real gate."""

import json
import shutil
import zlib
from functools import cache

import pytest
from sites import marked_reports, write_reports

from radsum.data.dataset import Dataset, SourceSplits, Split
from radsum.evaluation.summary import EvaluationSummary
from radsum.inference import bundle, loader
from radsum.inference.clinical.labeler import RuleLabeler
from radsum.inference.clinical.observations import OBSERVATIONS, binary
from radsum.promotion.gate import probe as gate_probe
from radsum.promotion.gate import safety as gate_safety
from radsum.promotion.gate.cases import Case
from radsum.registry.refs import Candidate, Check
from radsum.registry.store import Store
from radsum.runs.config.settings import RunSettings
from radsum.runs.run import run_step, start_run
from radsum.steps.evaluate import evaluate
from radsum.steps.promote import promote
from radsum.steps.register import register

CASE = Case(id="mass", findings="A 4 cm lung mass.", affirms=("mass",), max_words=10)
MODEL = """
import json
import zlib
from pathlib import Path


class Ensemble:
    sources = ["structured"]

    def __init__(self, folder):
        self.script = json.loads((folder / "script.json").read_text())

    def trace(self, reports, source=None):
        if not source:
            with Path(self.script["log"]).open("a") as log:
                log.write("." * len(reports))
        usual = self.script["usual"]
        rows = self.script["rows"]
        return [
            {"id": report.id, "observations": {}, "evidence": []}
            | rows.get(str(zlib.crc32(report.id.encode())), usual)
            for report in reports
        ]

    summarize = trace
"""


def load_in_this_process(monkeypatch):
    """Spares each candidate the seconds that the gate's fresh process takes to import MLflow."""

    def probe(store, request):
        with pytest.MonkeyPatch.context() as env:
            env.setenv("MLFLOW_TRACKING_URI", store.uri)
            return gate_probe.answer(json.loads(request))["impressions"]

    monkeypatch.setattr(gate_safety, "_probe", probe)


@cache
def observations_in(text):
    return dict(zip(OBSERVATIONS, binary(RuleLabeler().label([text])[0]), strict=True))


class Team:
    def __init__(self, folder, monkeypatch, structured=40, narrative=12, **promotion):
        monkeypatch.setattr(gate_safety, "safety_cases", lambda which: [CASE])
        sizes = {"structured": structured, "narrative": narrative}
        self.folder, self.store = folder, Store.open()
        self.log = folder / "decoded"
        self.log.touch()
        self.tests = {name: list(marked_reports(name, size, 1)) for name, size in sizes.items()}
        self.right = {each.id: each.impression for test in self.tests.values() for each in test}
        self.right[CASE.id] = "Lung mass."
        self.sources = {}
        for name, test in self.tests.items():
            train = self.split(list(marked_reports(name, 30, 2)))
            recent = self.split(test[:10]) if name == "structured" else None
            self.sources[name] = SourceSplits(
                train=train, validation=train, test=self.split(test), recent=recent
            )
        self.serve(*sizes)
        self.run = start_run(
            RunSettings(
                data={"sources": dict.fromkeys(sizes, "unused")},
                evaluation={"bertscore": {"enabled": False}, "resamples": 100},
                promotion={"resamples": 300} | promotion,
            )
        )

    def split(self, reports):
        digest = self.store.workspace.put_file(write_reports(self.folder / "split", reports))
        return Split(digest=digest, count=len(reports))

    def serve(self, *names):
        """The sources that later candidates train on."""
        self.dataset = Dataset(sources={n: self.sources[n] for n in names}, base_source=names[0])

    def script(self, impressions, changes):
        """Its parts are right wherever its impressions are. `changes` are to every row."""

        def row(text, source, reference):
            predicted = observations_in(reference)
            parts = {"source": source, "stages": {"beam": text}, "predicted": predicted}
            return {"impression": text} | parts | changes

        known = {each.id: (name, each.impression) for name, t in self.tests.items() for each in t}
        # Other tests search the same server for the marker in these ids.
        rows = {
            zlib.crc32(key.encode()): row(text, *known.get(key, ("structured", text)))
            for key, text in impressions.items()
        }
        return {"log": str(self.log), "rows": rows, "usual": row("Normal.", "structured", "")}

    def train(self, name, impressions, *, part_trained_on=(), part_passes=True, **changes):
        def work(step):
            part, model = step.scratch / "part", step.scratch / "model"
            for folder in (part, model / "code" / "inference"):
                folder.mkdir(parents=True)
            (part / "weights").write_text(name)
            shutil.copy(loader.__file__, model / bundle.LOADER_FILE)
            (model / "code" / "inference" / "model.py").write_text(MODEL)
            (model / "script.json").write_text(json.dumps(self.script(impressions, changes)))
            predictor = step.register_part(
                "radsum-predictor",
                part,
                trained_on=part_trained_on,
                parents=[],
                checks=[Check(name="held-out loss", passed=part_passes)],
                facts={},
            )
            train = [splits.train for splits in self.dataset.sources.values()]
            return step.log_ensemble(
                model, parts=[predictor], dataset=self.dataset, trained_on=train
            )

        return run_step(
            self.run, name, settings={}, inputs={}, code=(), result=Candidate, work=work
        )

    def submit(self, candidate):
        evaluation = evaluate(self.run, self.dataset, candidate)
        return promote(
            self.run, self.dataset, register(self.run, candidate, evaluation), evaluation
        )

    def offer(self, name, impressions, **options):
        """As a run does, but for the evaluation report, which the gate doesn't read."""
        unscored = EvaluationSummary(reports=0, scores={"served": {}}, signatures={})
        version = register(self.run, self.train(name, impressions, **options), unscored)
        return promote(self.run, self.dataset, version, unscored)

    def work_done(self):
        return len(self.log.read_text()), self.store.workspace.list("ledger/")
