from .base import component


@component
def start(settings: str) -> str:
    """Open the MLflow run that every step's run is nested under."""
    from radsum.components.wire import call
    from radsum.steps.run import start_run

    return call(start_run, settings=settings)
