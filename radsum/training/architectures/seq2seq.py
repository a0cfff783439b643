"""All that training knows of a model that writes text, and the choice of its back end."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from torch import Tensor, nn

from ...inference.backends.general.prompt import PROMPT_FILE
from ..base_models.families import family_of
from ..settings.loop import TrainingSettings
from ..settings.parts import PretrainSettings, Seq2SeqSettings
from .packed import PackedBart, PackedPairs
from .summarizer import freeze_lower_layers, load_summarizer, save_summarizer
from .vocabulary import TrimmedVocabulary

Pair = Sequence[list[int]]  # The tokens of a text and of what to write for it, with no framing.
# Given the last control token, the tokens that the data uses; None if there are too many rows.
TokensInUse = Callable[[int], set[int] | None]


class Seq2Seq(Protocol):
    module: nn.Module  # Gives a batch's summed loss, and its logits.

    def batch(self, pairs: Sequence[Pair]) -> tuple[Any, int]:
        """The module's input, cut to the model's positions, and how many tokens it predicts."""

    def save(self, weights: Mapping[str, Tensor], folder: Path) -> None:
        """Takes the module's trainable parameters. Training can start from the folder again."""


def load_seq2seq(
    start: Path, settings: Seq2SeqSettings | PretrainSettings, in_use: TokensInUse
) -> Seq2Seq:
    tuning = settings if isinstance(settings, Seq2SeqSettings) else None
    label_smoothing = tuning.label_smoothing if tuning else 0
    frozen_share = tuning.frozen_share if tuning else 0
    stays_general = (tuning and tuning.lora) or (start / PROMPT_FILE).is_file()
    if family_of(start).name == "bart" and not stays_general:
        return PackedSeq2Seq(start, settings, label_smoothing, frozen_share, in_use)
    from .general.seq2seq import GeneralSeq2Seq

    return GeneralSeq2Seq(start, settings, label_smoothing)


class PackedSeq2Seq:
    """The back end that is tuned for a CPU. It takes BART's layout only."""

    def __init__(
        self,
        start: Path,
        settings: TrainingSettings,
        label_smoothing: float,
        frozen_share: float,
        in_use: TokensInUse,
    ) -> None:
        bart = load_summarizer(start)
        freeze_lower_layers(bart, frozen_share)
        self._start, self._config = start, bart.config
        frame = max(bart.config.bos_token_id, bart.config.eos_token_id, bart.config.pad_token_id)
        self._vocabulary = TrimmedVocabulary(bart.get_input_embeddings(), in_use(frame))
        self.module: nn.Module = PackedBart(
            bart,
            dropout=settings.dropout,
            label_smoothing=label_smoothing,
            recompute=settings.activation_checkpointing,
        )

    def batch(self, pairs: Sequence[Pair]) -> tuple[PackedPairs, int]:
        first, last = self._config.bos_token_id, self._config.eos_token_id
        room = self._config.max_position_embeddings - 2
        sources = [[first, *source[:room], last] for source, _ in pairs]
        # BART's first decoder position hardly sees the input, so it must be spent on <s>.
        targets = [[first, *target[:room]] for _, target in pairs]
        batch = PackedPairs(
            source=self._vocabulary.pack(sources),
            source_lengths=[len(source) for source in sources],
            decoder_input=self._vocabulary.pack([[last, *target] for target in targets]),
            labels=self._vocabulary.pack([[*target, last] for target in targets]),
            target_lengths=[len(target) + 1 for target in targets],
        )
        return batch, len(batch.labels)

    def save(self, weights: Mapping[str, Tensor], folder: Path) -> None:
        named = {name.removeprefix("bart."): value for name, value in weights.items()}
        if (embeddings := "model.shared.weight") in named:
            named[embeddings] = self._vocabulary.restore(named[embeddings])
        save_summarizer(self._start, named, folder)
