from .base import component


@component
def register(run: str, candidate: str, evaluation: str) -> str:
    """Register the candidate as a version of the ensemble."""
    from radsum.components.wire import call
    from radsum.steps.register import register

    return call(register, run=run, candidate=candidate, evaluation=evaluation)
