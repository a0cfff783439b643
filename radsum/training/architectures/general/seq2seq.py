"""Loads, feeds and saves a model of any family: whole, or as a LoRA adapter on its base model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model, get_peft_model_state_dict
from peft.utils import SAFETENSORS_WEIGHTS_NAME
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import GenerationConfig
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from ....inference.backends.general.network import load_config, load_network
from ....inference.backends.general.prompt import PROMPT_FILE
from ...base_models.families import base_of_adapter
from ...base_models.find import name_of
from ...engines import compute_type
from ...settings.parts import PretrainSettings, Seq2SeqSettings
from ..dropout import PatternDropout
from ..pretrained import auto_tokenizer, save_with_tokenizer
from .module import GeneralModule, Sequences
from .prompts import prompt_for

# What the families call the dropout of hidden states. Every other kind is turned off.
_HIDDEN_DROPOUT = {"dropout", "dropout_rate", "hidden_dropout", "resid_pdrop", "embd_pdrop"}


class GeneralSeq2Seq:
    def __init__(
        self, start: Path, settings: Seq2SeqSettings | PretrainSettings, label_smoothing: float
    ) -> None:
        self._start, self._dtype = start, compute_type(settings.precision)
        base = base_of_adapter(start)
        self._base = base.folder if base else start
        self._prompt = prompt_for(start, load_config(start))
        self._peft: Any = None
        if isinstance(settings, Seq2SeqSettings) and settings.lora:
            # Frozen weights need no fp32 copy, which halves the memory of a large model.
            network = self._load_base(self._dtype, settings.dropout)
            self._add_adapter(network, settings)
        else:
            network = self._load_whole(torch.float32, settings.dropout)
        _use_quicker_modules(network)
        if settings.activation_checkpointing:
            network.activation_checkpointing_enable({"use_reentrant": True})
        self.module: nn.Module = GeneralModule(network, label_smoothing)

    def batch(self, pairs: Sequence[Sequence[list[int]]]) -> tuple[list[Sequences], int]:
        prompt, batch = self._prompt, []
        for source, whole in pairs:
            target = whole[: prompt.target_room]
            encoded, decoded = prompt.around(source), list(prompt.decoder_start)
            if not decoded:
                encoded, decoded = [], encoded
            batch.append(Sequences(encoded, decoded + target, [*target, prompt.end]))
        return batch, sum(len(each.labels) for each in batch)

    def save(self, weights: Mapping[str, Tensor], folder: Path) -> None:
        """The config records the type that the model was trained in, which serving uses too."""
        named = {name.removeprefix("network."): value for name, value in weights.items()}
        if self._peft:
            self._save_adapter(named, folder)
        else:
            network = self._load_whole(self._dtype, 0.0)
            for name, parameter in network.named_parameters():
                parameter.data = named.get(name, parameter.data).to(self._dtype)
            network.generation_config = GenerationConfig(
                eos_token_id=self._prompt.end,
                decoder_start_token_id=next(iter(self._prompt.decoder_start), None),
            )
            save_with_tokenizer(network, self._start, folder)
        (folder / PROMPT_FILE).write_text(self._prompt.model_dump_json())

    def _load_base(self, dtype: torch.dtype, dropout: float) -> Any:
        config = load_config(self._base)
        for name, value in config.to_dict().items():
            if "drop" in name and isinstance(value, float):
                setattr(config, name, dropout * (name in _HIDDEN_DROPOUT))
        # In bf16, plain matrix products are several times as fast as a CPU's fused attention.
        attention = None if torch.cuda.is_available() else "eager"
        return load_network(self._base, config, dtype, attn_implementation=attention)

    def _load_whole(self, dtype: torch.dtype, dropout: float) -> Any:
        network = self._load_base(dtype, dropout)
        if self._base == self._start:
            return network
        trainable = [parameter for parameter in network.parameters() if parameter.requires_grad]
        merged = PeftModel.from_pretrained(network, self._start).merge_and_unload()
        for parameter in trainable:
            parameter.requires_grad = True
        return merged

    def _add_adapter(self, network: Any, settings: Seq2SeqSettings) -> None:
        """A new one, or the one that training starts from. peft changes the config that it gets."""
        if self._base != self._start:
            self._lora = LoraConfig.from_pretrained(str(self._start))
            config = replace(self._lora, lora_dropout=settings.dropout)
            self._peft = PeftModel.from_pretrained(
                network, self._start, config=config, is_trainable=True
            )
            return
        config = LoraConfig(
            task_type="SEQ_2_SEQ_LM" if network.config.is_encoder_decoder else "CAUSAL_LM",
            r=settings.lora_rank,
            lora_alpha=2 * settings.lora_rank,
            lora_dropout=settings.dropout,
            target_modules=list(settings.lora_targets or ()) or "all-linear",
            fan_in_fan_out=any(isinstance(module, Conv1D) for module in network.modules()),
        )
        name, revision = name_of(self._base)
        self._lora = replace(config, base_model_name_or_path=name, revision=revision)
        self._peft = get_peft_model(network, config)

    def _save_adapter(self, weights: Mapping[str, Tensor], folder: Path) -> None:
        """In peft's own format, which names the base model and holds none of its weights."""
        named = {f"base_model.model.{name}": value for name, value in weights.items()}
        adapter = get_peft_model_state_dict(self._peft, named, save_embedding_layers=False)
        self._lora.save_pretrained(folder)
        save_file(adapter, folder / SAFETENSORS_WEIGHTS_NAME, metadata={"format": "pt"})
        config = load_config(self._base)
        config.dtype = self._dtype
        config.save_pretrained(folder)
        auto_tokenizer(self._start).save_pretrained(folder)


def _use_quicker_modules(network: Any) -> None:
    for name, module in network.named_modules():
        if isinstance(module, nn.Dropout):
            network.set_submodule(name, PatternDropout(module.p))
        elif isinstance(module, NewGELUActivation):  # The same function, in one operator.
            network.set_submodule(name, nn.GELU("tanh"))
        elif hasattr(module, "relative_attention_num_buckets"):
            module.dropout = 0.0  # T5 has one rate for hidden states and attention weights.
