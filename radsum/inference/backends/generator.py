"""All that drafting knows of a model that writes text."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from .settings import DecodingSettings


class Hypothesis(NamedTuple):
    text: str
    log_probability: float


class Generator(Protocol):
    def decode(
        self, texts: Sequence[str], settings: DecodingSettings
    ) -> Iterator[list[Hypothesis]]:
        """Each text's hypotheses, in beam order."""


def load_generator(folder: Path) -> Generator:
    from .decoder import Decoder

    return Decoder(folder)
