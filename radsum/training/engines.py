"""What holds the parameters and the optimizer: this process, or DeepSpeed over several."""

import ctypes
import math
import platform
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from .loop_settings import TrainingSettings

MOMENTS = ("exp_avg", "exp_avg_sq")
BETAS = (0.9, 0.999)
MAX_GRADIENT_NORM = 1.0
_FIRST_LOSS_SCALE = 2.0**16  # Keeps fp16 gradients above zero. Each overflow halves it.

Weights = dict[str, Tensor]


class Engine(Protocol):
    """`read` and `total` are collective: every rank must call them.

    Frozen parameters are only cast: they have no optimizer state, and are not read or written.
    A trainable parameter that gets no gradient in a step counts as having a zero one.
    """

    rank: int
    world: int

    def forward(self, batch: Any) -> tuple[Tensor, Tensor]: ...

    def backward_and_step(
        self, loss: Tensor, learning_rate: float, *, last_microbatch: bool
    ) -> None:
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


def trainable(module: nn.Module) -> dict[str, nn.Parameter]:
    return {name: value for name, value in module.named_parameters() if value.requires_grad}


def cast_parameters(module: nn.Module, dtype: torch.dtype) -> None:
    """Buffers keep their type, since rotary frequencies, for one, need fp32."""
    for parameter in module.parameters():
        parameter.data = parameter.data.to(dtype)


def adamw_options(settings: TrainingSettings) -> dict[str, Any]:
    plain = {"eps": 1e-8, "amsgrad": False, "maximize": False}
    return {"weight_decay": settings.weight_decay, "fused": True, **plain}


def keep_freed_memory() -> None:
    """glibc hands every large tensor back to the kernel, and faulting it in again is slow."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_max, 0)
        libc.mallopt(trim_threshold, 2**31 - 1)


class SingleEngine:
    """As under DeepSpeed, the module computes in half precision and fp32 masters learn."""

    rank, world = 0, 1

    def __init__(self, module: nn.Module, settings: TrainingSettings) -> None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
        dtype = compute_type(settings.precision)
        self._parameters, self._options = trainable(module), adamw_options(settings)
        self._masters = {
            name: value.data.to(device, torch.float32) for name, value in self._parameters.items()
        }
        for name, master in self._masters.items():
            self._parameters[name].data = master  # In fp32 the two are one tensor.
        cast_parameters(module, dtype)
        self._module = module.to(device)
        self._moments = {
            moment: {name: torch.zeros_like(master) for name, master in self._masters.items()}
            for moment in MOMENTS
        }
        self._step = torch.zeros((), device=device)
        self._gradients: Weights = {}
        self._scaled = dtype == torch.float16
        self._loss_scale = _FIRST_LOSS_SCALE if self._scaled else 1.0

    def forward(self, batch: Any) -> tuple[Tensor, Tensor]:
        output: tuple[Tensor, Tensor] = self._module(batch)
        return output

    def backward_and_step(
        self, loss: Tensor, learning_rate: float, *, last_microbatch: bool
    ) -> None:
        torch.autograd.backward(loss * self._loss_scale)
        for name, parameter in self._parameters.items():
            new, parameter.grad = parameter.grad, None
            if new is None:
                new = torch.zeros_like(parameter)
            earlier = self._gradients.get(name)
            self._gradients[name] = new if earlier is None else earlier.float().add_(new)
        if last_microbatch:
            self._update(learning_rate)
            self._gradients.clear()

    def total(self, values: Sequence[float]) -> list[float]:
        return list(values)

    def read(self, moment: str | None = None) -> Weights:
        tensors = self._moments[moment] if moment else self._masters
        return {name: tensor.to("cpu", copy=True) for name, tensor in tensors.items()}

    def write(self, weights: Mapping[str, Tensor]) -> None:
        for name, master in self._masters.items():
            self._parameters[name].data.copy_(master.copy_(weights[name]))

    def write_optimizer(self, moments: Mapping[str, Weights], step: int) -> None:
        self._step.fill_(step)
        for moment, tensors in self._moments.items():
            for name, tensor in tensors.items():
                tensor.copy_(moments[moment][name])

    def _update(self, learning_rate: float) -> None:
        norm = nn.utils.get_total_norm(self._gradients.values()).item() / self._loss_scale
        if self._scaled and not math.isfinite(norm):
            self._loss_scale /= 2
            return
        factor = min(1, MAX_GRADIENT_NORM / (norm + 1e-6)) / self._loss_scale
        # One tensor is finished while it is in the cache, which halves the time of whole passes.
        for name, master in self._masters.items():
            adamw(
                [master],
                [self._gradients[name].float().mul_(factor)],
                [self._moments["exp_avg"][name]],
                [self._moments["exp_avg_sq"][name]],
                [],
                [self._step.clone()],
                lr=learning_rate,
                beta1=BETAS[0],
                beta2=BETAS[1],
                **self._options,
            )
            self._parameters[name].data.copy_(master)
        self._step += 1
