from kfp.dsl import PipelineTaskFinalStatus

from .base import component


@component
def finish(kubeflow_run: str, status: PipelineTaskFinalStatus) -> None:
    """Close the MLflow run and announce its end, also after a step that could say nothing."""
    from radsum.components.wire import call, encode
    from radsum.runs.lifecycle import end_run

    call(end_run, kubeflow_run=encode(kubeflow_run), state=encode(status.state))
