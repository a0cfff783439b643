from kfp.dsl import PipelineTaskFinalStatus

from .base import component


@component
def finish(run: str, status: PipelineTaskFinalStatus) -> None:
    """Close the MLflow run, also after a step that was killed and could say nothing."""
    from radsum.components.wire import call, encode
    from radsum.steps.run import finish_run

    failure = None if status.state == "SUCCEEDED" else f"The pipeline ended as {status.state}."
    call(finish_run, run=run, failure=encode(failure))
