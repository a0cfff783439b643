"""Runs an exported summarizer of any family on transformers."""

from collections.abc import Iterator, Sequence
from inspect import signature
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..beams import END, Beam, Search
from ..generator import SHARED_TOKENS_FILE, Backend, Hypothesis, spellings, whole_sentences
from ..inputs import load_tokenizer
from ..runtime import limits
from ..settings import DecodingSettings
from .network import network_inputs, padded
from .prompt import Prompt, TextEncoder
from .weights import shared_network

# A GPU keeps keys and values for this many tokens at once, over all reports and beams.
_GPU_TOKENS = 65_536


class _Text(NamedTuple):
    prompt: list[int]
    allowed: list[int]  # The tokens that may be written for it, from END on.


class GeneralDecoder:
    """A CPU decodes each text alone, which makes it batch-invariant. A GPU batches by length."""

    def __init__(self, folder: Path, batch_tokens: int | None = None) -> None:
        base = Backend.read(folder).base
        self._adapter = folder if base else None
        self._network = shared_network(folder / base if base else folder)
        on_gpu = self._network.device.type == "cuda"
        self._batch_tokens = batch_tokens or _GPU_TOKENS * on_gpu
        self._prompt, self._limits = Prompt.read(folder), limits(folder)
        self._encoder = TextEncoder(load_tokenizer(folder))
        self._shared = [self._prompt.end, *np.load(folder / SHARED_TOKENS_FILE).tolist()]

    def decode(
        self, texts: Sequence[str], settings: DecodingSettings
    ) -> Iterator[list[Hypothesis]]:
        """Each text's hypotheses in beam order."""
        most = min(settings.max_tokens or self._limits["output_tokens"], self._prompt.target_room)
        encoded = [self._tokens(text) for text in texts]
        sizes = [(len(text.prompt) + most) * settings.beams for text in encoded]
        decoded: dict[int, list[Hypothesis]] = {}
        batches = _batches(sizes, self._batch_tokens)
        for index in range(len(texts)):
            while index not in decoded:
                batch = next(batches)
                searches = [Search(settings, most) for _ in batch]
                self._search([encoded[each] for each in batch], searches)
                for each, search in zip(batch, searches, strict=True):
                    decoded[each] = [self._written(beam, encoded[each]) for beam in search.result()]
            yield decoded.pop(index)

    def _tokens(self, text: str) -> _Text:
        encoded = self._encoder.encode(spellings(text))
        source, *cases = (tokens[: self._limits["input_tokens"]] for tokens in encoded)
        own = set(source).union(*cases).difference(self._shared)
        return _Text(self._prompt.around(source), self._shared + sorted(own))

    def _search(self, texts: Sequence[_Text], searches: Sequence[Search]) -> None:
        allowed = padded([text.allowed for text in texts], -1).to(self._network.device)
        scored = sorted({token for text in texts for token in text.allowed})
        with self._network.borrowed(self._adapter, scored) as network:
            steps = _Steps(network, [text.prompt for text in texts], self._prompt.decoder_start)
            owners = list(range(len(texts)))  # The text of each live beam.
            while owners:
                own = allowed[owners]
                logits = steps.logits().gather(1, own.clamp(min=0)).masked_fill(own < 0, -torch.inf)
                wanted = min(max(searches[each].wanted for each in owners), own.shape[1])
                scores, indices = logits.log_softmax(1).topk(wanted)
                choices = map(zip, indices.tolist(), scores.tolist())
                first, parents, tokens = 0, list[int](), list[int]()
                for text, search in zip(texts, searches, strict=True):
                    if count := len(search.live):
                        parents += [first + each for each in search.advance(islice(choices, count))]
                        tokens += [text.allowed[beam.tokens[-1]] for beam in search.live]
                        first += count
                if owners := [owners[parent] for parent in parents]:
                    steps.extend(parents, tokens)

    def _written(self, beam: Beam, text: _Text) -> Hypothesis:
        tokens = [text.allowed[index] for index in beam.tokens if index != END]
        written = self._encoder.tokenizer.decode(tokens).strip()
        is_cut = beam.tokens[-1] != END
        return Hypothesis(whole_sentences(written) if is_cut else written, beam.log_probability)


class _Steps:
    """Calls the network for one token of each beam at a time, and keeps its cache in order."""

    def __init__(
        self, network: Any, prompts: Sequence[Sequence[int]], decoder_start: Sequence[int]
    ) -> None:
        self._network, self._cache, device = network, None, network.device
        self._takes_positions = "position_ids" in signature(network.forward).parameters
        inputs = network_inputs(network, prompts, left=not decoder_start)
        inputs = {name: value.to(device) for name, value in inputs.items()}
        self._tokens, self._mask, self._memory = inputs["input_ids"], inputs["attention_mask"], None
        if decoder_start:
            self._memory = network.get_encoder()(**inputs).last_hidden_state
            self._tokens = torch.tensor([decoder_start] * len(prompts), device=device)

    def logits(self) -> Tensor:
        if self._memory is not None:
            inputs = {"decoder_input_ids": self._tokens, "encoder_outputs": (self._memory,)}
        else:
            inputs = {"input_ids": self._tokens}
            if self._takes_positions:
                positions = (self._mask.cumsum(1) - 1).clamp(min=0)
                inputs["position_ids"] = positions[:, -self._tokens.shape[1] :]
        output = self._network(
            **inputs, attention_mask=self._mask, cache=self._cache, use_cache=True
        )
        self._cache = output.cache
        logits: Tensor = output.logits[:, -1]
        return logits

    def extend(self, parents: Sequence[int], tokens: Sequence[int]) -> None:
        self._tokens = self._tokens.new_tensor(tokens)[:, None]
        if list(parents) != list(range(len(self._mask))):
            rows, cache = self._tokens.new_tensor(parents), self._cache
            assert cache is not None
            cache.reorder_cache(rows)
            self._mask = self._mask[rows]
            self._memory = None if self._memory is None else self._memory[rows]
        if self._memory is None:
            self._mask = functional.pad(self._mask, (0, 1), value=1)


def _batches(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices of like size, as many as the budget holds once padded, and at least one."""
    order = sorted(range(len(sizes)), key=lambda index: -sizes[index] if budget else index)
    while order:
        count = max(1, budget // sizes[order[0]])
        yield order[:count]
        del order[:count]
