"""Puts a registered version through the gate, and records what becomes of it."""

from ..data.dataset import Dataset
from ..evaluation.labelers import load_labeler
from ..evaluation.summary import EvaluationSummary
from ..promotion.decisions import decide
from ..promotion.gate.judge import Gate
from ..registry.refs import ModelRef, Outcome
from ..runs.run import Run, Step, run_step


def promote(
    run: Run, dataset: Dataset, version: ModelRef, evaluation: EvaluationSummary
) -> Outcome:
    settings = run.settings.promotion

    def work(step: Step) -> Outcome:
        gate = Gate(step.store, dataset, version, load_labeler(run.settings.labeler), settings)
        outcome = decide(step.store, version, gate.judge, settings.approval)
        step.log_json("verdict.json", {"format": 1, **outcome.model_dump(mode="json")})
        step.log_metrics(
            {"passed": float(outcome.verdict.passed), "test_reports": evaluation.reports}
        )
        return outcome

    return run_step(
        run,
        "promote",
        settings=settings.model_dump(mode="json"),
        inputs={"candidate": version.digest},
        code=[__name__],
        result=Outcome,
        work=work,
        reuse=False,  # The champion may have changed.
    )
