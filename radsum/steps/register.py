"""Registers an evaluated candidate as a version of the ensemble."""

from ..evaluation.summary import EvaluationSummary
from ..registry.models import EVALUATION_TAG
from ..registry.refs import Candidate, ModelRef
from ..registry.registration import register_model
from ..runs.run import Run, Step, run_step


def register(run: Run, candidate: Candidate, evaluation: EvaluationSummary) -> ModelRef:
    def work(step: Step) -> ModelRef:
        version = register_model(
            step.store, candidate, {EVALUATION_TAG: evaluation.model_dump_json()}
        )
        step.log_metrics({"version": version.version})
        return version

    return run_step(
        run,
        "register",
        settings={},
        inputs={"candidate": candidate.digest},
        code=[__name__],
        result=ModelRef,
        work=work,
        reuse=False,  # The registry says whether the candidate has a version.
    )
