from .base import component


@component
def train_writer(run: str) -> str:
    """Train the writer, which shortens one finding's sentence to a line."""
    from radsum.components.wire import call
    from radsum.steps.train_writer import train_writer

    return call(train_writer, run=run)
