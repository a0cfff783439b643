from .base import component


@component
def evaluate(run: str, dataset: str, candidate: str) -> str:
    """Score the candidate, stage by stage, beside the baselines."""
    from radsum.components.wire import call
    from radsum.steps.evaluate import evaluate

    return call(evaluate, run=run, dataset=dataset, candidate=candidate)
