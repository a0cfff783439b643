"""Which summarizers a dataset gets, and what each one starts from."""

from ..data.dataset import Dataset
from ..registry.refs import ModelRef
from ..report import UNKNOWN_SOURCE
from ..runs.run import Run
from .train_summarizer import train_summarizer


def summarizer_sources(dataset: Dataset) -> list[str]:
    """The base source is listed too, because Kubeflow can't collect from an empty loop."""
    further = [name for name in dataset.sources if name != dataset.base_source]
    return [dataset.base_source, *further, *([UNKNOWN_SOURCE] if further else [])]


def train_base(run: Run, dataset: Dataset, pretrained: ModelRef | None) -> ModelRef:
    return train_summarizer(run, dataset, dataset.base_source, pretrained)


def train_for_source(run: Run, dataset: Dataset, source: str, base: ModelRef) -> ModelRef:
    return base if source == dataset.base_source else train_summarizer(run, dataset, source, base)
