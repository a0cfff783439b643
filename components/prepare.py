from .base import component


@component
def prepare(run: str) -> str:
    """Read, validate and split the reports."""
    from radsum.components.wire import call
    from radsum.steps.prepare import prepare

    return call(prepare, run=run)
