from .base import component


@component
def train_predictor(run: str, dataset: str) -> str:
    """Train the predictor of the impression's 14 observations."""
    from radsum.components.wire import call
    from radsum.steps.train_predictor import train_predictor

    return call(train_predictor, run=run, dataset=dataset)
