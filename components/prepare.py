from .base import component


@component
def prepare(run: str) -> str:
    """Read, validate and split the reports."""
    from radsum.components.wire import call
    from radsum.runs.lifecycle import note_if_not_due
    from radsum.steps.prepare import prepare

    dataset = call(prepare, run=run)
    call(note_if_not_due, run=run, dataset=dataset)
    return dataset
