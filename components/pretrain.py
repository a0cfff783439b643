from .base import component


@component
def pretrain(run: str, dataset: str) -> str:
    """Continue pretraining on report text, or reuse the pretrained champion."""
    from radsum.components.wire import call
    from radsum.steps.pretrain import pretrain

    return call(pretrain, run=run, dataset=dataset)
