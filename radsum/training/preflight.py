"""Checks base models before any training starts."""

import json

from ..errors import InputError
from .base_model import find_base_model
from .loop_settings import TrainingSettings
from .settings import ClassifierSettings

_WRITERS = ("bart", "roberta")
_ENCODERS = ("bert", "roberta")


def check_base_models(*sections: TrainingSettings) -> None:
    """Fetch each section's base model, and refuse one that can't do its job."""
    for settings in sections:
        folder = find_base_model(settings.base_model, settings.revision).folder
        kind = json.loads((folder / "config.json").read_text()).get("model_type")
        known = _ENCODERS if isinstance(settings, ClassifierSettings) else _WRITERS
        if kind not in known:
            raise InputError(
                f"Base model {settings.base_model} is of type {kind}; "
                f"it must be {' or '.join(known)}."
            )
