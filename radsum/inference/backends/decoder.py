"""Runs an exported summarizer on ONNX Runtime."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .beams import END, Beam, Search
from .generator import Hypothesis
from .inputs import token_ids
from .runtime import cores, limited_tokenizer, limits
from .settings import DecodingSettings

ENCODER_FILE, DECODER_STEP_FILE = "encoder.onnx", "decoder_step.onnx"
EMBEDDINGS_FILE = "embeddings.npy"
SHARED_TOKENS_FILE = "shared_tokens.npy"

# A core holds keys for its reports' tokens and for their beams. More would save little time.
_TOKENS_IN_STEP, _TOKENS_IN_BEAMS = 3072, 128


class _Text(NamedTuple):
    source: list[int]
    own: list[int]  # The tokens that only this text lets the summarizer write.


class _Session:
    def __init__(self, path: Path) -> None:
        # It reports usage unless told before its import, and a bundle may run without radsum.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for each shape of input.
        installed = onnxruntime.get_available_providers()
        providers = [name for name in installed if name.startswith(("CUDA", "CPU"))]
        self._session = onnxruntime.InferenceSession(path, options, providers)
        self._inputs = [item.name for item in self._session.get_inputs()]

    def __call__(self, *inputs: NDArray[Any]) -> Any:
        return self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))


class Decoder:
    """Reports are decoded in step, yet a neighbour never changes one's hypotheses."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = limited_tokenizer(folder)
        self._max_tokens = limits(folder)["output_tokens"]
        self._encoder = _Session(folder / ENCODER_FILE)
        self._decoder_step = _Session(folder / DECODER_STEP_FILE)
        self._embeddings = np.load(folder / EMBEDDINGS_FILE, mmap_mode="r")
        self._start, self._end = map(self._tokenizer.token_to_id, ("<s>", "</s>"))
        self._shared = [self._end, *np.load(folder / SHARED_TOKENS_FILE).tolist()]
        self._shared_columns = np.ascontiguousarray(self._embed(self._shared).T)

    def decode(
        self, texts: Sequence[str], settings: DecodingSettings
    ) -> Iterator[list[Hypothesis]]:
        """Each text's hypotheses in beam order. Later texts are decoded while the caller works."""
        if not texts:
            return
        groups = _groups([*map(self._tokens, texts)])
        with ThreadPoolExecutor(cores()) as pool:
            for decoded in pool.map(lambda group: self._decode(group, settings), groups):
                yield from decoded

    def _decode(self, texts: Sequence[_Text], settings: DecodingSettings) -> list[list[Hypothesis]]:
        sources, owns = zip(*texts, strict=True)
        readings = (self._encoder(self._embed([each]), np.arange(len(each))) for each in sources)
        memory = [np.concatenate(parts, axis=2) for parts in zip(*readings, strict=True)]
        vocabulary = self._shared_columns, self._embed(list(chain(*owns)))
        allowed = [self._shared + own for own in owns]
        read, own = _spans(map(len, sources)), _spans(map(len, owns))
        searches = [Search(settings, settings.max_tokens or self._max_tokens) for _ in texts]
        past = [part[:, :, :0] for part in memory]
        tokens, parents = [[self._end, self._start]] * len(texts), [0] * len(texts)
        while going := [place for place, search in enumerate(searches) if search.live]:
            # The int8 kernel takes rows in pairs, and rounds a lone one otherwise.
            spare = len(tokens) % 2
            tokens, parents = tokens + tokens[:spare], parents + parents[:spare]
            beams = _spans([*(len(searches[place].live) for place in going), *[1] * spare])
            owners = going + going[:spare]
            wanted = max(searches[place].wanted for place in going)
            scores, places, *past = self._decoder_step(
                self._embed(tokens),
                past[0].shape[2] + np.arange(len(tokens[0])),
                *vocabulary,
                *(beams, read[owners], own[owners]),
                *map(np.array, (parents, [wanted], [max(wanted, *map(len, allowed))])),
                *memory,
                *past,
            )
            choices = map(zip, places.astype(int).tolist(), scores.tolist())
            tokens, parents = [], []
            for place, (first, end) in zip(going, beams.tolist(), strict=False):
                search = searches[place]
                parents += [first + each for each in search.advance(islice(choices, end - first))]
                tokens += [[allowed[place][beam.tokens[-1]]] for beam in search.live]
        return [
            [Hypothesis(self._text(beam, known), beam.log_probability) for beam in search.result()]
            for search, known in zip(searches, allowed, strict=True)
        ]

    def _tokens(self, text: str) -> _Text:
        # A copied word may start a sentence in one text and not in the other.
        source, *cases = token_ids(self._tokenizer, [text, text.lower(), text.title()], framed=True)
        own = set(source).union(*cases).difference(self._shared, [self._start])
        return _Text(source, sorted(own))

    def _embed(self, tokens: Sequence[Any]) -> NDArray[np.float32]:
        return np.asarray(self._embeddings.take(tokens, axis=0), np.float32)

    def _text(self, beam: Beam, allowed: Sequence[int]) -> str:
        text: str = self._tokenizer.decode([allowed[place] for place in beam.tokens]).strip()
        # A sentence that the length limit cut could say the opposite of the whole one.
        return text if beam.tokens[-1] == END else text[: text.rfind(". ") + 1]


def _groups(texts: Sequence[_Text]) -> list[list[_Text]]:
    """Runs of about equal size, as many for each core."""
    sizes = np.array([len(text.source) + _TOKENS_IN_BEAMS for text in texts])
    count = cores() * math.ceil(sizes.sum() / cores() / _TOKENS_IN_STEP)
    middles = iter((sizes.cumsum() - sizes / 2) / sizes.sum())
    return [list(run) for _, run in groupby(texts, lambda _: int(next(middles) * count))]


def _spans(sizes: Iterable[int]) -> NDArray[np.int64]:
    """Where each of several runs starts and ends."""
    edges = np.cumsum([0, *sizes])
    return np.stack([edges[:-1], edges[1:]], axis=1)
