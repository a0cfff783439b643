"""Tells a base model's family from its files, and gives the settings that suit it."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from safetensors import SafetensorError, safe_open

from ...errors import InputError
from ..settings.parts import PretrainSettings, Seq2SeqSettings
from ..settings.search import SearchSettings
from .find import BaseModel, find_base_model

ADAPTER_CONFIG_FILE = "adapter_config.json"

_T5 = {"t5", "mt5", "umt5", "longt5", "switch_transformers"}
# Beside BART, these were pretrained to fill in a mask token, as radsum's pretraining tasks do.
_DENOISERS = {"bart", "mbart", "led", "pegasus", "pegasus_x", "bigbird_pegasus"}
# The values that packed BART and its ONNX graphs are written for. The first is BART's default.
_TUNED_LAYOUT: dict[str, list[object]] = {
    "bos_token_id": [0],
    "pad_token_id": [1],
    "eos_token_id": [2],
    "decoder_start_token_id": [2],
    "tie_word_embeddings": [True],
    "activation_function": ["gelu", "gelu_new", "relu"],
}
_LARGE, _HUGE = 300_000_000, 1_000_000_000
# AdamW's rate by family: up to _LARGE parameters, up to _HUGE, and above.
_RATES = {
    "bart": (1e-4, 3e-5, 1e-5),
    "t5": (5e-4, 1e-4, 5e-5),
    "encoder-decoder": (1e-4, 3e-5, 1e-5),
    "decoder-only": (1e-4, 3e-5, 1e-5),
    "lora": (1e-3, 5e-4, 2e-4),
}
# On 1,100 reports this matched four epochs of the whole model. On 380 it did not.
_ENOUGH_TO_FREEZE = 1000
QUICK_BART = {
    "frozen_share": 0.5,
    "learning_rate": 2e-4,
    "dropout": 0.0,
    "epochs": 2.0,
    "further_epochs": 2.0,
}

S = TypeVar("S", bound=Seq2SeqSettings)


@dataclass(frozen=True)
class Family:
    name: Literal["bart", "t5", "encoder-decoder", "decoder-only"]
    model_type: str
    parameters: int
    needs_full_training: bool  # Some of its weights start at random, or serve two layers.
    adapter_rank: int | None  # Where the folder holds a LoRA adapter.


def family_of(folder: Path) -> Family:
    """It reads only the config and the weights' headers, so it is quick and needs no torch."""
    config = _read_json(folder / "config.json")
    kind = str(config.get("model_type"))
    name: Literal["bart", "t5", "encoder-decoder", "decoder-only"] = "decoder-only"
    is_tuned = all(config.get(key, good[0]) in good for key, good in _TUNED_LAYOUT.items())
    if kind == "roberta" or (kind == "bart" and is_tuned):
        name = "bart"
    elif kind in _T5:
        name = "t5"
    elif config.get("is_encoder_decoder") or kind in _DENOISERS:
        name = "encoder-decoder"
    base = base_of_adapter(folder)
    return Family(
        name,
        kind,
        _count_parameters(base.folder if base else folder),
        needs_full_training=kind == "roberta" or "shared_halves" in config,
        adapter_rank=int(str(_read_json(folder / ADAPTER_CONFIG_FILE)["r"])) if base else None,
    )


def base_of_adapter(folder: Path) -> BaseModel | None:
    """The model that the folder's LoRA adapter was trained on; None if it holds a whole model."""
    if not (folder / ADAPTER_CONFIG_FILE).is_file():
        return None
    adapter = _read_json(folder / ADAPTER_CONFIG_FILE)
    name, revision = str(adapter.get("base_model_name_or_path")), adapter.get("revision")
    base = find_base_model(name, str(revision) if revision else None)
    if revision and base.revision != revision:
        raise InputError(f"Base model {name} has changed since an adapter was trained on it.")
    return base


def uses_lora(settings: Seq2SeqSettings, family: Family) -> bool:
    if settings.lora is not None:
        return settings.lora
    is_huge = family.parameters > _HUGE and not family.needs_full_training
    return family.name == "decoder-only" or is_huge or family.adapter_rank is not None


def with_family_defaults(settings: S, family: Family, reports: int = 0) -> S:
    """Fills in each of `BY_FAMILY` that the user has not set. Doing it twice changes nothing."""
    lora, is_causal = uses_lora(settings, family), family.name == "decoder-only"
    suited: dict[str, object] = {"lora": lora, "learning_rate": _rate(settings, family)}
    can_freeze = family.name == "bart" and not (lora or family.needs_full_training)
    if can_freeze and family.parameters <= _LARGE and reports >= _ENOUGH_TO_FREEZE:
        suited |= QUICK_BART
    if is_causal:
        suited |= {"epochs": 2.0, "further_epochs": 2.0}
    if is_causal or lora:
        suited["dropout"] = 0.0
    if family.adapter_rank:
        suited["lora_rank"] = family.adapter_rank
    return settings.with_defaults(suited)


def search_for(
    search: SearchSettings, summarizer: Seq2SeqSettings, family: Family
) -> SearchSettings:
    """Unless it is set, the range of rates moves from bart-base's as the default rate does."""
    scale = _rate(summarizer, family) / _RATES["bart"][0]
    return search.with_defaults(
        {"learning_rate": tuple(scale * end for end in search.learning_rate)}
    )


def why_no_pretraining(
    pretrain: PretrainSettings, summarizer: Seq2SeqSettings, family: Family
) -> str | None:
    """Why the summarizer's base model, of this family, can't be pretrained. None if it can."""
    if (pretrain.base_model, pretrain.revision) != (summarizer.base_model, summarizer.revision):
        return (
            f"the summarizer starts from {summarizer.base_model}, and the pretrain section names "
            "another model or revision; leave out pretrain.base_model and pretrain.revision"
        )
    if family.name != "bart" and family.model_type not in _DENOISERS:
        return (
            f"its tasks teach a model to fill in a mask token, and {summarizer.base_model} "
            f"({family.model_type}) has none"
        )
    if uses_lora(summarizer, family):
        return "it would change every weight of the base model, which LoRA keeps as it is"
    return None


def _rate(settings: Seq2SeqSettings, family: Family) -> float:
    size = (family.parameters > _LARGE) + (family.parameters > _HUGE)
    return _RATES["lora" if uses_lora(settings, family) else family.name][size]


def _read_json(path: Path) -> dict[str, object]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise InputError(f"{path} is not a JSON object.") from None


def _count_parameters(folder: Path) -> int:
    count = 0
    for path in folder.glob("*.safetensors"):
        try:
            with safe_open(path, "numpy") as file:
                names = file.keys()
                count += sum(math.prod(file.get_slice(name).get_shape()) for name in names)
        except SafetensorError:
            raise InputError(f"{path} is not a whole safetensors file.") from None
    return count
