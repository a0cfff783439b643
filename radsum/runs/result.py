"""How a whole run ended."""

from ..evaluation.summary import EvaluationSummary
from ..registry.refs import Outcome
from ..schema import Frozen


class RunResult(Frozen):
    """A run whose `data.retrain` conditions were not met has neither evaluation nor outcome."""

    run_id: str
    retrain_reason: str
    evaluation: EvaluationSummary | None
    outcome: Outcome | None
    notes: tuple[str, ...] = ()  # How each part was trained, and what was skipped and why.
