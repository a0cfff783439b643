from kfp import dsl

from .base import component


@component
def start(settings: str, kubeflow_run: str, mlflow_page: dsl.OutputPath(str)) -> str:  # type: ignore[valid-type]
    """Open the MLflow run that every step's run is nested under."""
    import json
    from pathlib import Path

    from radsum.components.wire import call, encode
    from radsum.runs.lifecycle import open_run

    run, page = json.loads(call(open_run, settings=settings, kubeflow_run=encode(kubeflow_run)))
    Path(mlflow_page).write_text(page)
    return encode(run)
