"""Lets a local run train the small classifiers beside the large models.

A classifier's matrices are too small to fill several cores, and kfp's local runner takes tasks one
after another. On a cluster they run side by side anyway.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from kfp.local import graph_utils
from kfp.local.orchestrator import enhanced_dag_orchestrator as orchestrator
from kfp.local.status import Status

# They depend on no task of their own DAG, so they may start first, in this order.
CLASSIFIERS = ("train-reader", "train-predictor", "train-router")


def open_lanes() -> None:
    """kfp goes on while these tasks run, until it reaches one that needs their outputs."""
    sort, execute = graph_utils.topological_sort_tasks, orchestrator.execute_task
    lanes = ThreadPoolExecutor(2)  # The reader takes longer than the other two together.
    started: dict[str, Future[Any]] = {}

    def classifiers_first(tasks: Any) -> list[str]:
        others = [name for name in sort(tasks) if name not in CLASSIFIERS]
        return others + [name for name in CLASSIFIERS[::-1] if name in tasks]  # It is a stack.

    def start_or_execute(**task: Any) -> Any:
        if task["task_name"] in CLASSIFIERS:
            started[task["task_name"]] = lanes.submit(execute, **task)
            return {}, Status.SUCCESS
        for name in started.keys() & task["task_spec"].dependent_tasks:
            outputs, status = started[name].result()
            if status != Status.SUCCESS:
                return {}, status
            for key, value in outputs.items():
                task["io_store"].put_task_output(name, key, value)
        return execute(**task)

    graph_utils.topological_sort_tasks = classifiers_first
    orchestrator.execute_task = start_or_execute
