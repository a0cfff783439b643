"""Asks whether a step has work to do, so that a step with none is given no GPU."""

from collections.abc import Callable, Mapping
from functools import partial, wraps
from importlib import import_module

from ..progress import say
from ..runs.run import Run, has_work
from .wire import call, encode

# Every other step is the function of its own name, in the module of that name.
_IN_SOURCES = {"train_base_summarizer": "train_base", "train_source_summarizer": "train_for_source"}


def step_function(name: str) -> Callable[..., object]:
    """What the component calls. A running component can't import another: kfp leaves out `dsl`."""
    module = import_module(f"..steps.{'sources' if name in _IN_SOURCES else name}", __package__)
    function: Callable[..., object] = getattr(module, _IN_SOURCES.get(name, name))
    return function


def step_has_work(name: str, encoded: Mapping[str, str]) -> bool:
    """An input that the step doesn't take is empty."""
    step = step_function(name)

    @wraps(step)
    def ask(run: Run, **inputs: object) -> bool:
        return has_work(run, partial(step, **inputs))

    busy = call(ask, **{key: text for key, text in encoded.items() if text}) == encode(True)
    say(f"{name} has work to do." if busy else f"{name} has nothing to compute, so it gets no GPU.")
    return busy
