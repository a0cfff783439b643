from .base import component


@component
def search(run: str, dataset: str, pretrained: str) -> str:
    """Tune the summarizer's settings if asked to. Returns the run with the settings to use."""
    from radsum.components.wire import call
    from radsum.steps.search import search

    return call(search, run=run, dataset=dataset, pretrained=pretrained)
