from .base import component


@component
def train_router(run: str, dataset: str) -> str:
    """Train the router that tells the sources apart, if there are several."""
    from radsum.components.wire import call
    from radsum.steps.train_router import train_router

    return call(train_router, run=run, dataset=dataset)
