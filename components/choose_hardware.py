from typing import NamedTuple

from .base import component


@component
def choose_hardware(
    step: str,
    busy: dict,  # type: ignore[type-arg]
    idle: dict,  # type: ignore[type-arg]
    run: str,
    dataset: str = "",
    pretrained: str = "",
    source: str = "",
    base: str = "",
    candidate: str = "",
) -> NamedTuple("Hardware", gpus=str, cpu=str, memory=str, node_selector=dict, tolerations=list):  # type: ignore[valid-type]
    """Give `busy` if the step would compute anything with these inputs, and `idle` if not."""
    from radsum.components.preview import step_has_work

    inputs = {
        "run": run,
        "dataset": dataset,
        "pretrained": pretrained,
        "source": source,
        "base": base,
        "candidate": candidate,
    }
    chosen = busy if step_has_work(step, inputs) else idle
    return tuple(chosen[key] for key in ("gpus", "cpu", "memory", "node_selector", "tolerations"))
