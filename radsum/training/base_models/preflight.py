"""Checks base models before any training starts."""

from pathlib import Path

from ...errors import InputError
from ..settings.parts import ClassifierSettings, Seq2SeqSettings
from .families import Family, family_of, uses_lora
from .find import find_base_model

_ENCODERS = ("bert", "roberta")


def check_base_models(*sections: ClassifierSettings | Seq2SeqSettings) -> None:
    """Fetch each section's base model, and refuse one that can't do its job."""
    for settings in sections:
        folder = find_base_model(settings.base_model, settings.revision).folder
        family = family_of(folder)
        if isinstance(settings, Seq2SeqSettings):
            problem = _seq2seq_problem(settings, folder, family)
        elif family.model_type not in _ENCODERS:
            problem = f"is of type {family.model_type}; it must be {' or '.join(_ENCODERS)}."
        else:
            problem = None
        if problem:
            raise InputError(f"Base model {settings.base_model} {problem}")


def _seq2seq_problem(settings: Seq2SeqSettings, folder: Path, family: Family) -> str | None:
    lora = uses_lora(settings, family)
    if lora and family.needs_full_training:
        return "has RoBERTa's layout, whose cross-attention LoRA can't train. Set lora to false."
    rank = family.adapter_rank
    if lora and rank and "lora_rank" in settings.model_fields_set and rank != settings.lora_rank:
        return f"is an adapter of rank {rank}, so lora_rank must be {rank} too."
    if family.name == "t5" and settings.precision == "fp16":
        return "is a T5, whose activations overflow in fp16. Set precision to bf16 or fp32."
    if family.name == "bart" and not lora:
        return None
    if settings.frozen_share:
        return "is trained whole or with LoRA, so frozen_share must be 0."
    from ..architectures.general.support import unsupported

    return unsupported(folder, settings.lora_targets if lora else None)
