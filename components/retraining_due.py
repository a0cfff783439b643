from .base import component


@component
def retraining_due(dataset: str) -> bool:
    """Whether the data calls for training; always, unless `data.retrain` sets conditions."""
    from radsum.data.dataset import Dataset

    return Dataset.model_validate_json(dataset).retrain
