"""Stand-in models, a few bytes each, taken through the real step harness and the real stores."""

import os
import shutil
import signal
import sys
import traceback
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

from radsum.cli.main import cli
from radsum.data.dataset import Dataset, SourceSplits, Split, encode_report
from radsum.data.settings import DataSettings
from radsum.evaluation.summary import EvaluationSummary
from radsum.promotion.audit import audit
from radsum.promotion.decisions import decide
from radsum.registry import models
from radsum.registry.refs import Candidate, Check, ModelRef, Verdict
from radsum.registry.store import Store
from radsum.report import Report
from radsum.runs.config.settings import RunSettings
from radsum.runs.run import finish_run, run_step, start_run
from radsum.steps.register import register

FULL_SIZE = bool(os.environ.get("RADSUM_TEST_FULL_SIZE"))
MARKER = "zq7marker"
SETTINGS = RunSettings(data=DataSettings(sources={"a": "a.jsonl"}))
SCORES = EvaluationSummary(reports=3, scores={"served": {"rougeL": 0.5}}, signatures={})
BUNDLE = """
from pathlib import Path

class Model:
    def __init__(self, folder):
        self.weights = (Path(folder) / "weights.bin").read_text()

    def summarize(self, reports):
        return [
            {"id": r.id, "impression": f"{self.weights}|{r.findings}|{r.background}"}
            for r in reports
        ]

load_bundle = Model
"""


@contextmanager
def home_with(database, folder):
    """A new RADSUM_HOME to fill for `copy_of`, while the block lasts."""
    (folder / "home").mkdir()
    shutil.copy(database, folder / "home")
    with pytest.MonkeyPatch.context() as env:
        env.setenv("RADSUM_HOME", str(folder / "home"))
        yield folder / "home"


def copy_of(home, folder, monkeypatch):
    monkeypatch.setenv("RADSUM_HOME", str(shutil.copytree(home, folder / "home")))
    return Store.open()


def patient(name):
    return f"{MARKER}-patient-{name}"


def step(run, name, work, result=int, **given):
    return run_step(
        run,
        name,
        **{"settings": {}, "inputs": {}, "code": ["radsum.errors"]} | given,
        result=result,
        work=work,
    )


def prepare(run, patients, tested=None):
    def stored(step, names):
        reports = [
            Report(f"{MARKER}-report-{name}", f"Clear. {MARKER}", patient_id=patient(name))
            for name in names
        ]
        path = step.scratch / "split"
        path.write_bytes(b"".join(map(encode_report, reports)))
        return Split(digest=step.store.workspace.put_file(path), count=len(reports))

    def work(step):
        split = stored(step, patients)
        splits = SourceSplits(train=split, validation=split, test=stored(step, tested or patients))
        return Dataset(sources={"a": splits}, base_source="a")

    return step(run, "prepare", work, Dataset, reuse=False)


def part(run, name, weights, *, trained_on=(), parents=(), passed=True):
    def work(step):
        step.store.workspace.write(f"checkpoints/{step.identity}/state", b"state")
        (step.scratch / "weights.bin").write_text(weights)
        step.log_metrics({"loss": 0.5}, 1)
        return step.register_part(
            name,
            step.scratch,
            trained_on=trained_on,
            parents=parents,
            checks=[Check(name="learned", passed=passed)],
            facts={"base_model_revision": "abc123"},
        )

    inputs = {f"{place}": each.digest for place, each in enumerate([*trained_on, *parents])}
    return step(run, name, work, ModelRef, settings={"weights": weights}, inputs=inputs)


def build(run, weights, patients="ab", extra_part=None, tested=None):
    """Registers an ensemble over a summarizer, whose parent is pretrained on no reports."""
    dataset = prepare(run, patients, tested)
    pretrained = part(run, "radsum-pretrained", "pretrained")
    train = [dataset.sources["a"].train]
    parts = [part(run, "radsum-summarizer-a", weights, trained_on=train, parents=[pretrained])]
    if extra_part:
        parts.append(part(run, extra_part, weights))
    return ensemble(run, weights, parts, dataset)


def ensemble(run, weights, parts, dataset):
    def work(step):
        (step.scratch / "weights.bin").write_text(weights)
        (step.scratch / "bundle.py").write_text(BUNDLE)
        return step.log_ensemble(step.scratch, parts=parts, dataset=dataset, trained_on=())

    inputs = {each.name: f"{each.version}:{each.digest}" for each in parts}
    return register(run, step(run, "assemble", work, Candidate, inputs=inputs), SCORES)


def version(weights, **options):
    run = start_run(SETTINGS)
    ref = build(run, weights, **options)
    finish_run(run, None)
    return ref


def versions(*weights):
    """Ensembles of one summarizer each. One run makes them all, which is quicker."""
    run = start_run(SETTINGS)
    dataset = prepare(run, "ab")
    refs = [ensemble(run, w, [part(run, "radsum-summarizer-a", w)], dataset) for w in weights]
    finish_run(run, None)
    return refs


def judge(candidate, passed=True, best=False):
    def judged(champion, anchor):
        checks = [Check(name="rouge", passed=passed, numbers={"lead": 0.01})]
        return Verdict(
            candidate=candidate,
            baseline=champion,
            anchor=anchor,
            checks=checks,
            passed=passed,
            best=best,
        )

    return judged


def offer(ref, approval="automatic", **verdict):
    return decide(Store.open(), ref, judge(ref, **verdict), approval)


def pipeline(weights, **options):
    """A whole run, as the DAG has it."""
    run = start_run(SETTINGS)
    outcome = offer(build(run, weights, **options))
    finish_run(run, None)
    return outcome


def assert_champion_is(store, ref):
    """In the ledger and in MLflow, for its parts too."""
    assert models.champion(store) == ref
    for each in (ref, *models.parts_of(store, ref)):
        assert models.mlflow_aliases(store, each.name)["champion"] == each.version
    assert audit(store).mismatches == []


def radsum(*arguments):
    """A command in this process. Its `exception` is what the real one would print."""
    return CliRunner().invoke(cli, [str(each) for each in arguments])


def fork(work):
    """Run `work` in a copy of this warm process, which shares none of its connections."""
    if pid := os.fork():
        return pid
    status = 1
    try:
        signal.alarm(120)
        for kind in ("tracking", "model_registry"):
            if module := sys.modules.get(f"mlflow.store.{kind}.sqlalchemy_store"):
                for engine in module.SqlAlchemyStore._engine_map.values():
                    engine.dispose(close=False)
        work()
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def exit_code(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
