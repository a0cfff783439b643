from .base import component


@component
def list_sources(dataset: str) -> list[str]:
    """Name every source that gets a summarizer."""
    from radsum.components.wire import encode
    from radsum.data.dataset import Dataset
    from radsum.steps.sources import summarizer_sources

    return list(map(encode, summarizer_sources(Dataset.model_validate_json(dataset))))
