"""What holds the parameters and the optimizer: this process, or DeepSpeed over several."""

import ctypes
import platform
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from .settings import TrainingSettings

MOMENTS = ("exp_avg", "exp_avg_sq")
MAX_GRADIENT_NORM = 1.0

Weights = dict[str, Tensor]


class Engine(Protocol):
    """`read` and `total` are collective: every rank must call them."""

    rank: int
    world: int

    def forward(self, batch: Any) -> tuple[Tensor, Tensor]: ...

    def learn(self, loss: Tensor, learning_rate: float, *, last_piece: bool) -> None:
        """Take one piece's share of the step's mean loss; the last piece updates the weights."""

    def total(self, values: Sequence[float]) -> list[float]:
        """Sums over the ranks."""

    def read(self, moment: str | None = None) -> Weights:
        """Whole fp32 copies of the weights, or of one of the optimizer's moments."""

    def write(self, weights: Mapping[str, Tensor]) -> None:
        """Set the weights. The optimizer's state is undefined until it is written too."""

    def write_optimizer(self, moments: Mapping[str, Weights], step: int) -> None: ...


def compute_type(precision: str) -> torch.dtype:
    if precision != "auto":
        return {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}[precision]
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # Without these instructions bf16 is emulated, and slower than fp32.
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def make_optimizer(module: nn.Module, settings: TrainingSettings) -> torch.optim.AdamW:
    return torch.optim.AdamW(
        module.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )


def keep_freed_memory() -> None:
    """glibc hands every large tensor back to the kernel, and faulting it in again is slow."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_max, 0)
        libc.mallopt(trim_threshold, 2**31 - 1)


class SingleEngine:
    rank, world = 0, 1

    def __init__(self, module: nn.Module, settings: TrainingSettings) -> None:
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._module = module.to(self._device)
        self._type = compute_type(settings.precision)
        self._optimizer = make_optimizer(module, settings)
        self._scaler = torch.GradScaler(self._device, enabled=self._type == torch.float16)

    def forward(self, batch: Any) -> tuple[Tensor, Tensor]:
        with torch.autocast(self._device, self._type, enabled=self._type != torch.float32):
            output: tuple[Tensor, Tensor] = self._module(batch)
        return output

    def learn(self, loss: Tensor, learning_rate: float, *, last_piece: bool) -> None:
        torch.autograd.backward(self._scaler.scale(loss))
        if last_piece:
            self._optimizer.param_groups[0]["lr"] = learning_rate
            self._scaler.unscale_(self._optimizer)
            nn.utils.clip_grad_norm_(self._module.parameters(), MAX_GRADIENT_NORM, foreach=True)
            self._scaler.step(self._optimizer)
            self._scaler.update()
            self._optimizer.zero_grad()

    def total(self, values: Sequence[float]) -> list[float]:
        return list(values)

    def read(self, moment: str | None = None) -> Weights:
        return {
            name: (self._optimizer.state[value][moment] if moment else value.data).to(
                "cpu", copy=True
            )
            for name, value in self._module.named_parameters()
        }

    def write(self, weights: Mapping[str, Tensor]) -> None:
        for name, parameter in self._module.named_parameters():
            parameter.data.copy_(weights[name])

    def write_optimizer(self, moments: Mapping[str, Weights], step: int) -> None:
        for name, parameter in self._module.named_parameters():
            self._optimizer.state[parameter] = {
                "step": torch.tensor(float(step), device=self._device),
                **{moment: moments[moment][name].to(self._device) for moment in MOMENTS},
            }
