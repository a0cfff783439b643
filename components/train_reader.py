from .base import component


@component
def train_reader(run: str, dataset: str) -> str:
    """Train the reader, which tells abnormal and urgent sentences from normal ones."""
    from radsum.components.wire import call
    from radsum.steps.train_reader import train_reader

    return call(train_reader, run=run, dataset=dataset)
