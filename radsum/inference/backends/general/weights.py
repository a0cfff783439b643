"""Holds each served model in memory once, however many adapters use it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import torch
from torch import Tensor
from torch.nn import functional

from ..runtime import cores
from .network import load_config, load_network
from .precision import has_bfloat16

_loaded: WeakValueDictionary[Path, "SharedNetwork"] = WeakValueDictionary()
_loading = threading.Lock()


def shared_network(folder: Path) -> "SharedNetwork":
    folder = folder.resolve()
    with _loading:
        return _loaded.get(folder) or _loaded.setdefault(folder, SharedNetwork(folder))


class SharedNetwork:
    """It computes in the type that it was trained in, or in fp32 on hardware without that type."""

    def __init__(self, folder: Path) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        torch.set_num_threads(cores())
        config = load_config(folder)
        native = {torch.bfloat16: has_bfloat16(), torch.float16: self.device.type == "cuda"}
        dtype = config.dtype if native.get(config.dtype) else torch.float32
        self._network = load_network(folder, config, dtype).to(self.device).eval()
        self._lock = threading.Lock()
        self._peft: Any = None
        self._adapters: dict[Path, str] = {}

    @contextmanager
    def borrowed(self, adapter: Path | None, tokens: Sequence[int]) -> Iterator[Any]:
        """For one thread at a time. It scores only these tokens, and only at the last position."""
        with self._lock:
            if adapter:
                self._activate(adapter)
            head = self._network.get_output_embeddings()
            with torch.inference_mode():
                chosen = torch.tensor(tokens, device=self.device)
                bias = None if head.bias is None else head.bias[chosen].float()
                rows = head.weight[chosen].float(), bias
                head.forward = partial(_some_logits, chosen, len(head.weight), *rows)
                try:
                    yield self._network
                finally:
                    del head.forward

    def _activate(self, adapter: Path) -> None:
        from peft import PeftModel

        if adapter not in self._adapters:
            name = f"adapter{len(self._adapters)}"
            options = {"adapter_name": name, "autocast_adapter_dtype": False}
            if self._peft is None:
                self._peft = PeftModel.from_pretrained(self._network, adapter, **options)
            else:
                self._peft.load_adapter(str(adapter), **options)
            self._adapters[adapter] = name
        if self._peft.active_adapter != self._adapters[adapter]:
            self._peft.set_adapter(self._adapters[adapter], inference_mode=True)


def _some_logits(
    tokens: Tensor, width: int, weight: Tensor, bias: Tensor | None, hidden: Tensor
) -> Tensor:
    """As wide as the vocabulary, since a model may go on to scale them or to add a bias."""
    logits = functional.linear(hidden[:, -1:].float(), weight, bias)
    return logits.new_zeros(len(logits), 1, width).index_copy_(2, tokens, logits)
