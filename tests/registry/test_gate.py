"""The whole gate on a real registry. Its models look their impressions up, so none is trained."""

import json
import shutil

from sites import MARKER, marked_reports, write_reports

from radsum.clinical.labeler import RuleLabeler
from radsum.clinical.observations import OBSERVATIONS
from radsum.data.dataset import Dataset, SourceSplits, Split
from radsum.ensemble import bundle
from radsum.evaluation.cases import Case
from radsum.registry import gate_safety
from radsum.registry.gate import Gate
from radsum.registry.gate_settings import PromotionSettings
from radsum.registry.refs import Candidate, Check
from radsum.registry.store import Store
from radsum.steps.evaluate import evaluate
from radsum.steps.promote import promote
from radsum.steps.register import register
from radsum.steps.run import run_step, start_run
from radsum.steps.settings import RunSettings

CASE = Case(id="mass", findings="A 4 cm lung mass.", affirms=("mass",), max_words=10)
REPORTS = {"structured": 40, "narrative": 12}
MODEL = """
import json
from pathlib import Path


class Ensemble:
    sources = ["structured"]

    def __init__(self, folder):
        self.script = json.loads((folder / "script.json").read_text())

    def trace(self, reports, source=None):
        with Path(self.script["log"]).open("a") as log:
            log.write("." * len(reports))
        texts = [self.script["impressions"].get(report.id, "Normal.") for report in reports]
        return [
            {"id": report.id, "impression": text, "source": "structured", "observations": {},
             "evidence": [], "stages": {"beam": text}, "predicted": self.script["predicted"]}
            for report, text in zip(reports, texts)
        ]

    summarize = trace
"""


class Team:
    def __init__(self, folder):
        self.folder, self.store = folder, Store.open()
        self.log = folder / "decoded"
        self.log.touch()
        self.tests = {name: list(marked_reports(name, size, 1)) for name, size in REPORTS.items()}
        self.right = {each.id: each.impression for test in self.tests.values() for each in test}
        sources = {}
        for name, test in self.tests.items():
            train = self.split(list(marked_reports(name, 30, 2)))
            recent = self.split(test[:10]) if name == "structured" else None
            sources[name] = SourceSplits(
                train=train, validation=train, test=self.split(test), recent=recent
            )
        self.dataset = Dataset(sources=sources, base_source="structured")
        self.run = start_run(
            RunSettings(
                data={"sources": dict.fromkeys(REPORTS, "unused")},
                evaluation={"bertscore": {"enabled": False}, "resamples": 100},
            )
        )

    def split(self, reports):
        digest = self.store.workspace.put_file(write_reports(self.folder / "split", reports))
        return Split(digest=digest, count=len(reports))

    def train(self, name, impressions, *, part_trained_on=(), part_passes=True):
        def work(step):
            part, model = step.scratch / "part", step.scratch / "model"
            for folder in (part, model / "code" / "ensemble"):
                folder.mkdir(parents=True)
            (part / "weights").write_text(name)
            shutil.copy(bundle.__file__, model)
            (model / "code" / "ensemble" / "model.py").write_text(MODEL)
            predicted = dict.fromkeys(OBSERVATIONS, False)
            script = {"log": str(self.log), "impressions": impressions, "predicted": predicted}
            (model / "script.json").write_text(json.dumps(script))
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

    def work_done(self):
        return len(self.log.read_text()), self.store.workspace.list("ledger/")


def test_a_good_model_is_promoted_a_bad_one_refused_and_reruns_do_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("RADSUM_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(gate_safety, "safety_cases", lambda: [CASE])
    team = Team(tmp_path)

    good = team.train("good", team.right | {CASE.id: "Lung mass."})
    first = team.submit(good)
    assert (first.decision, first.verdict.best) == ("promoted", True)
    assert "beats the constant baseline" in [check.name for check in first.verdict.checks]
    done = team.work_done()
    assert done[0] == 52 + 1
    assert team.submit(good).decision == "unchanged"
    assert team.work_done() == done

    leak = team.dataset.sources["narrative"].test
    bad = team.train("bad", {}, part_trained_on=[leak], part_passes=False)
    second = team.submit(bad)
    assert (second.decision, second.champion) == ("rejected", first.candidate)
    checks = {check.name: check for check in second.verdict.checks}
    assert {
        "not trained on test reports",
        "safety cases",
        "radsum-predictor: held-out loss",
        "ROUGE-L on all reports, against the champion",
        "ROUGE-L on recent reports, against the champion",
    } <= {check.name for check in second.verdict.failures}
    assert checks["not trained on test reports"].numbers == {"trained_on": 12}
    assert checks["enough test reports"].numbers["reports"] == 40
    done = team.work_done()
    assert done[0] == 2 * (52 + 1)
    assert team.submit(bad) == second
    assert team.work_done() == done
    assert MARKER.encode() not in (tmp_path / "home" / "mlflow.db").read_bytes()

    def judge(candidate, champion, anchor, **settings):
        gate = Gate(
            team.store, team.dataset, candidate, RuleLabeler(), PromotionSettings(**settings)
        )
        return [check.name for check in gate.judge(champion, anchor).failures]

    assert judge(first.candidate, None, None, min_reports=53) == ["enough test reports"]
    # The reports that a champion trained on are kept out, and are not held against the candidate.
    assert judge(first.candidate, second.candidate, None, min_reports=40) == []
    assert judge(first.candidate, second.candidate, None, min_reports=41) == ["enough test reports"]
    anchored = judge(second.candidate, second.candidate, first.candidate)
    assert "ROUGE-L on all reports, against the anchor" in anchored

    absent = first.candidate.model_copy(update={"version": 9})
    assert [check.passed for check in gate_safety.safety_checks(team.store, absent)] == [False] * 2
