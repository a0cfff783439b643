from .base import component


@component
def promote(run: str, dataset: str, version: str, evaluation: str) -> str:
    """Make the version champion if it passes the gate."""
    from radsum.components.wire import call
    from radsum.runs.lifecycle import note_verdict
    from radsum.steps.promote import promote

    outcome = call(promote, run=run, dataset=dataset, version=version, evaluation=evaluation)
    call(note_verdict, run=run, outcome=outcome)
    return outcome
