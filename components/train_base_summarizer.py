from .base import component


@component
def train_base_summarizer(run: str, dataset: str, pretrained: str) -> str:
    """Fine-tune on the base source."""
    from radsum.components.wire import call
    from radsum.steps.sources import train_base

    return call(train_base, run=run, dataset=dataset, pretrained=pretrained)
