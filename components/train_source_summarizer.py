from .base import component


@component
def train_source_summarizer(run: str, dataset: str, source: str, base: str) -> str:
    """Train a copy of the base summarizer for one source."""
    from radsum.components.wire import call
    from radsum.steps.sources import train_for_source

    return call(train_for_source, run=run, dataset=dataset, source=source, base=base)
