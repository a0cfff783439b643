"""Runs an exported summarizer on ONNX Runtime."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .beams import END, Beam, Search
from .generator import SHARED_TOKENS_FILE, Hypothesis, spellings, whole_sentences
from .inputs import token_ids
from .runtime import cores, limited_tokenizer, limits
from .session import Session
from .settings import DecodingSettings

ENCODER_FILE, DECODER_STEP_FILE = "encoder.onnx", "decoder_step.onnx"
EMBEDDINGS_FILE = "embeddings.npy"

# A core holds keys and values for its texts' tokens and for their beams. More saves little time.
_TOKENS_IN_GROUP, _TOKENS_IN_BEAM = 3072, 12


class _Text(NamedTuple):
    source: list[int]
    own: list[int]  # The tokens that only this text lets the summarizer write.


class Decoder:
    """Decodes a group of texts on each core. On a CPU it is batch-invariant."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = limited_tokenizer(folder)
        self._max_tokens = limits(folder)["output_tokens"]
        self._encoder = Session(folder / ENCODER_FILE)
        self._decoder_step = Session(folder / DECODER_STEP_FILE)
        self._embeddings = np.load(folder / EMBEDDINGS_FILE, mmap_mode="r")
        self._start, self._end = map(self._tokenizer.token_to_id, ("<s>", "</s>"))
        self._shared = [self._end, *np.load(folder / SHARED_TOKENS_FILE).tolist()]
        self._shared_embeddings = self._decoder_step.to_device(self._embed(self._shared).T)

    def decode(
        self, texts: Sequence[str], settings: DecodingSettings
    ) -> Iterator[list[Hypothesis]]:
        """Each text's hypotheses in beam order. Later texts are decoded while the caller works."""
        if not texts:
            return
        groups = _groups([*map(self._tokens, texts)], settings.beams)
        with ThreadPoolExecutor(cores()) as pool:
            for decoded in pool.map(lambda group: self._decode(group, settings), groups):
                yield from decoded

    def _decode(self, texts: Sequence[_Text], settings: DecodingSettings) -> list[list[Hypothesis]]:
        step = self._decoder_step
        sources, owns = zip(*texts, strict=True)
        cross = self._encode(sources)
        fixed = {name: step.to_device(value) for name, value in cross.items()} | {
            "shared_embeddings": self._shared_embeddings,
            "own_embeddings": step.to_device(self._embed(list(chain(*owns)))),
        }
        # Each step's "present_keys.0" is the next step's "past_keys.0".
        pasts = {name.replace("cross", "present"): name.replace("cross", "past") for name in cross}
        past = {name.replace("cross", "past"): value[:, :, :0] for name, value in cross.items()}
        allowed = [self._shared + own for own in owns]
        source_spans, own_spans = _spans(map(len, sources)), _spans(map(len, owns))
        searches = [Search(settings, settings.max_tokens or self._max_tokens) for _ in texts]
        tokens, parents, position = [[self._end, self._start]] * len(texts), [0] * len(texts), 0
        while going := [index for index, search in enumerate(searches) if search.live]:
            beam_spans = _spans(len(searches[index].live) for index in going)
            top_k = max(searches[index].wanted for index in going)
            inputs = {
                "embeddings": self._embed(tokens),
                "positions": position + np.arange(len(tokens[0])),
                "beam_spans": beam_spans,
                "source_spans": source_spans[going],
                "own_spans": own_spans[going],
                "parents": np.array(parents),
                "top_k": np.array([top_k]),
                "vocabulary_size": np.array([max(top_k, *map(len, allowed))]),
            }
            outputs = step.run(inputs | fixed | past, on_device=pasts)
            past = {name: outputs[present] for present, name in pasts.items()}
            position += len(tokens[0])
            choices = map(zip, outputs["choices"].tolist(), outputs["log_probabilities"].tolist())
            tokens, parents = [], []
            for index, (first, end) in zip(going, beam_spans.tolist(), strict=True):
                search = searches[index]
                parents += [first + each for each in search.advance(islice(choices, end - first))]
                tokens += [[allowed[index][beam.tokens[-1]]] for beam in search.live]
        return [
            [Hypothesis(self._text(beam, known), beam.log_probability) for beam in search.result()]
            for search, known in zip(searches, allowed, strict=True)
        ]

    def _encode(self, sources: Sequence[list[int]]) -> dict[str, NDArray[np.float32]]:
        """The keys and values for cross-attention, with the texts end to end."""
        encoded = [
            self._encoder.run(
                {"embeddings": self._embed([each]), "positions": np.arange(len(each))}
            )
            for each in sources
        ]
        return {
            name: np.concatenate([each.pop(name) for each in encoded], axis=2)
            for name in list(encoded[0])
        }

    def _tokens(self, text: str) -> _Text:
        source, *cases = token_ids(self._tokenizer, spellings(text), framed=True)
        own = set(source).union(*cases).difference(self._shared, [self._start])
        return _Text(source, sorted(own))

    def _embed(self, tokens: Sequence[Any]) -> NDArray[np.float32]:
        return np.asarray(self._embeddings.take(tokens, axis=0), np.float32)

    def _text(self, beam: Beam, allowed: Sequence[int]) -> str:
        text: str = self._tokenizer.decode([allowed[index] for index in beam.tokens]).strip()
        return text if beam.tokens[-1] == END else whole_sentences(text)


def _groups(texts: Sequence[_Text], beams: int) -> list[list[_Text]]:
    """Runs of about equal size, as many for each core."""
    sizes = np.array([len(text.source) + beams * _TOKENS_IN_BEAM for text in texts])
    count = cores() * math.ceil(sizes.sum() / cores() / _TOKENS_IN_GROUP)
    middles = iter((sizes.cumsum() - sizes / 2) / sizes.sum())
    return [list(run) for _, run in groupby(texts, lambda _: int(next(middles) * count))]


def _spans(sizes: Iterable[int]) -> NDArray[np.int64]:
    """Where each of several runs starts and ends."""
    edges = np.cumsum([0, *sizes])
    return np.stack([edges[:-1], edges[1:]], axis=1)
