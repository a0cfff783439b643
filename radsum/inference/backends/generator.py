"""All that drafting knows of a model that writes text."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from ...errors import RadsumError
from ...schema import Frozen
from .settings import DecodingSettings

BACKEND_FILE = "backend.json"
SHARED_TOKENS_FILE = "shared_tokens.npy"


class Backend(Frozen):
    """Says what runs an exported summarizer or writer."""

    format: Literal[1] = 1
    name: Literal["onnx", "transformers"]
    base: str | None = None  # For a LoRA adapter: the way from its folder to its base model's.

    @classmethod
    def read(cls, folder: Path) -> "Backend":
        return cls.model_validate_json((folder / BACKEND_FILE).read_bytes())

    @property
    def libraries(self) -> list[str]:
        """What it needs beyond the libraries that every bundle needs."""
        general = ["torch", "transformers"] if self.name == "transformers" else []
        return [*general, "peft"] if self.base else general


class Hypothesis(NamedTuple):
    text: str
    log_probability: float


class Generator(Protocol):
    def decode(
        self, texts: Sequence[str], settings: DecodingSettings
    ) -> Iterator[list[Hypothesis]]:
        """Each text's hypotheses, in beam order."""


def load_generator(folder: Path) -> Generator:
    backend = Backend.read(folder)
    if missing := [name for name in backend.libraries if not find_spec(name)]:
        raise RadsumError(f"This version needs {', '.join(missing)}. Install radsum in full.")
    if backend.name == "transformers":
        from .general.decoder import GeneralDecoder

        return GeneralDecoder(folder)
    from .decoder import Decoder

    return Decoder(folder)


def libraries_for(bundle: Path) -> list[str]:
    backends = [Backend.read(path.parent) for path in bundle.rglob(BACKEND_FILE)]
    return sorted({name for backend in backends for name in backend.libraries})


def spellings(text: str) -> list[str]:
    """The text, then its other cases: a copied word may start a sentence in one place only."""
    return [text, text.lower(), text.title()]


def whole_sentences(cut: str) -> str:
    """A sentence that the length limit cut could say the opposite of the whole one."""
    return cut[: cut.rfind(". ") + 1]
