"""Labels with a user's own CheXbert checkpoint. Its licence forbids copying it into a model."""

import pickle
from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoConfig, AutoTokenizer, BertModel

from ..errors import InputError
from ..inference.clinical.observations import NO_FINDING, OBSERVATIONS, Label, Labels
from ..storage.digests import file_digest

HEADS = (
    "Enlarged Cardiomediastinum",
    "Cardiomegaly",
    "Lung Opacity",
    "Lung Lesion",
    "Edema",
    "Consolidation",
    "Pneumonia",
    "Atelectasis",
    "Pneumothorax",
    "Pleural Effusion",
    "Pleural Other",
    "Fracture",
    "Support Devices",
    NO_FINDING,
)
_CLASSES: tuple[Label | None, ...] = (None, "positive", "negative", "uncertain")
_BATCH = 16


class Chexbert:
    def __init__(self, checkpoint: Path, base: str) -> None:
        if not checkpoint.is_file():
            raise InputError(f"{checkpoint}: there is no such CheXbert checkpoint.")
        try:
            config = AutoConfig.from_pretrained(base)
            self._tokenizer = AutoTokenizer.from_pretrained(base)
        except (OSError, ValueError):
            raise InputError(f"{base}: CheXbert's tokenizer could not be loaded.") from None
        self._longest = config.max_position_embeddings
        self._bert = BertModel(config).eval()
        self._heads = torch.nn.ModuleList(
            torch.nn.Linear(config.hidden_size, 2 if name == NO_FINDING else 4) for name in HEADS
        )
        self._load(checkpoint, base)
        self.name = f"chexbert-{file_digest(checkpoint)[:12]}"

    def _load(self, checkpoint: Path, base: str) -> None:
        parts = torch.nn.ModuleDict({"bert": self._bert, "linear_heads": self._heads})
        try:
            saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
            weights = saved["model_state_dict"]
            parts.load_state_dict({name: weights[f"module.{name}"] for name in parts.state_dict()})
        except (pickle.UnpicklingError, EOFError, LookupError, RuntimeError, TypeError):
            raise InputError(
                f"{checkpoint}: not a CheXbert checkpoint. It must hold only tensors, with "
                f"module.bert.* (shaped as {base}) and module.linear_heads.* in model_state_dict."
            ) from None

    @torch.inference_mode()
    def label(self, texts: Sequence[str]) -> list[Labels]:
        """Like CheXbert itself, it reads only the first 512 tokens of a text."""
        labels: list[Labels] = []
        for start in range(0, len(texts), _BATCH):
            batch = self._tokenizer(
                list(texts[start : start + _BATCH]),
                padding=True,
                truncation=True,
                max_length=self._longest,
                return_tensors="pt",
            )
            first_token = self._bert(**batch).last_hidden_state[:, 0]
            chosen = torch.stack([head(first_token).argmax(-1) for head in self._heads], dim=1)
            for row in chosen.tolist():
                found = dict(zip(HEADS, row, strict=True))
                labels.append(
                    {name: label for name in OBSERVATIONS if (label := _CLASSES[found[name]])}
                )
        return labels
