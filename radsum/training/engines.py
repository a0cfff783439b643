"""What holds the parameters and the optimizer: this process, or DeepSpeed over several."""

import ctypes
import platform
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeVar

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from ..inference.backends.general.precision import has_bfloat16
from .settings.loop import TrainingSettings

MOMENTS = ("exp_avg", "exp_avg_sq")
BETAS = (0.9, 0.999)
MAX_GRADIENT_NORM = 1.0
_FIRST_LOSS_SCALE = 2.0**16  # Keeps fp16 gradients above zero. Each overflow halves it.
_GPU_GROUP_ELEMENTS = 2**28  # Bounds the scratch space at 1 GiB; bart-base is one group.

Weights = dict[str, Tensor]
T = TypeVar("T")


class Engine(Protocol):
    """Every rank must call each method. Only rank zero gets whole weights, or has to give them.

    Frozen parameters are only cast: they have no optimizer state, and are not read or written.
    A trainable parameter that gets no gradient in a step counts as having a zero one.
    """

    rank: int
    world: int

    def forward(self, batch: Any) -> tuple[Tensor, Tensor]: ...

    def backward_and_step(
        self, loss: Tensor, learning_rate: float, *, last_microbatch: bool
    ) -> None:
        """Take a microbatch's share of the step's mean loss; the last one updates the weights."""

    def total(self, values: Sequence[float]) -> list[float]:
        """Sums over the ranks."""

    def broadcast(self, value: T) -> T:
        """Rank zero's value."""

    def read(self, moment: str | None = None) -> Weights:
        """Whole fp32 copies of the weights, or of one of the optimizer's moments."""

    def write(self, weights: Mapping[str, Tensor]) -> None:
        """Set the weights. The optimizer's state is undefined until it is written too."""

    def write_optimizer(self, moments: Mapping[str, Weights], step: int) -> None: ...


def training_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def compute_type(precision: str) -> torch.dtype:
    if precision != "auto":
        return {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}[precision]
    return torch.bfloat16 if has_bfloat16() else torch.float32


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


def _grouped(tensors: Mapping[str, Tensor], most_elements: int) -> list[list[str]]:
    groups: list[list[str]] = []
    room = 0
    for name, tensor in tensors.items():
        if not groups or tensor.numel() > room:
            groups.append([])
            room = most_elements
        groups[-1].append(name)
        room -= tensor.numel()
    return groups


class SingleEngine:
    """As under DeepSpeed, the module computes in half precision and fp32 masters learn.

    Tensors are updated in groups. A GPU pays for each call, so its groups are large, and nothing
    here waits for it. A CPU finishes one tensor while it is in the cache, which halves the time.
    """

    rank, world = 0, 1

    def __init__(
        self, module: nn.Module, settings: TrainingSettings, group_elements: int | None = None
    ) -> None:
        device, dtype = training_device(), compute_type(settings.precision)
        loaded = {name: value.data for name, value in trainable(module).items()}
        cast_parameters(module, dtype)  # First, so that the device never holds a base in fp32.
        self._module, self._half = module.to(device), dtype != torch.float32
        self._parameters, self._options = trainable(module), adamw_options(settings)
        self._masters = {
            name: loaded[name].to(device, torch.float32) if self._half else value.data
            for name, value in self._parameters.items()
        }
        self._moments = {moment: self._zeros() for moment in MOMENTS}
        self._steps = {name: torch.zeros((), device=device) for name in self._masters}
        self._scaled = dtype == torch.float16
        self._loss_scale = torch.tensor(_FIRST_LOSS_SCALE if self._scaled else 1.0, device=device)
        if group_elements is None:
            group_elements = 0 if device.type == "cpu" else _GPU_GROUP_ELEMENTS
        self._groups = _grouped(self._masters, group_elements)
        self._scratch = self._scratch_space(device) if self._half else {}
        self._sums: Weights = {}  # Of the microbatches' gradients; made if a step has several.
        self._accumulating = False

    def forward(self, batch: Any) -> tuple[Tensor, Tensor]:
        output: tuple[Tensor, Tensor] = self._module(batch)
        return output

    def backward_and_step(
        self, loss: Tensor, learning_rate: float, *, last_microbatch: bool
    ) -> None:
        torch.autograd.backward(loss * self._loss_scale)
        gradients = {}
        for name, parameter in self._parameters.items():
            new, parameter.grad = parameter.grad, None
            gradients[name] = torch.zeros_like(parameter) if new is None else new
        if self._accumulating or not last_microbatch:
            gradients = self._accumulate(gradients)
        self._accumulating = not last_microbatch
        if last_microbatch:
            self._update(gradients, learning_rate)

    def total(self, values: Sequence[float]) -> list[float]:
        return list(values)

    def broadcast(self, value: T) -> T:
        return value

    def read(self, moment: str | None = None) -> Weights:
        tensors = self._moments[moment] if moment else self._masters
        return {name: tensor.to("cpu", copy=True) for name, tensor in tensors.items()}

    def write(self, weights: Mapping[str, Tensor]) -> None:
        for name, master in self._masters.items():
            self._parameters[name].data.copy_(master.copy_(weights[name]))

    def write_optimizer(self, moments: Mapping[str, Weights], step: int) -> None:
        for name, count in self._steps.items():
            count.fill_(step)
            for moment, tensors in self._moments.items():
                tensors[name].copy_(moments[moment][name])

    def _zeros(self) -> Weights:
        return {name: torch.zeros_like(master) for name, master in self._masters.items()}

    def _scratch_space(self, device: torch.device) -> Weights:
        """Room for one group's gradients in fp32, which the groups use in turn."""
        sizes = [[self._masters[name].numel() for name in group] for group in self._groups]
        space = torch.empty(max(map(sum, sizes)), device=device)
        return {
            name: part.view_as(self._masters[name])
            for group, own in zip(self._groups, sizes, strict=True)
            for name, part in zip(group, space[: sum(own)].split(own), strict=True)
        }

    def _in_fp32(self, gradients: Weights, group: Sequence[str]) -> list[Tensor]:
        """Foreach calls on mixed types fall back to a kernel for each tensor, but for the copy."""
        given = _pick(gradients, group)
        if given[0].dtype == torch.float32:
            return given
        torch._foreach_copy_(copies := _pick(self._scratch, group), given)
        return copies

    def _accumulate(self, gradients: Weights) -> Weights:
        self._sums = self._sums or self._zeros()
        for group in self._groups:
            if self._accumulating:
                torch._foreach_add_(_pick(self._sums, group), self._in_fp32(gradients, group))
            else:
                torch._foreach_copy_(_pick(self._sums, group), _pick(gradients, group))
        return self._sums

    @torch.no_grad()
    def _update(self, gradients: Weights, learning_rate: float) -> None:
        norm = nn.utils.get_total_norm(gradients.values()).double() / self._loss_scale
        factor = ((MAX_GRADIENT_NORM / (norm + 1e-6)).clamp(max=1) / self._loss_scale).float()
        overflowed = (~norm.isfinite()).float() if self._scaled else None
        for group in self._groups:
            torch._foreach_mul_(clipped := self._in_fp32(gradients, group), factor)
            adamw(
                masters := _pick(self._masters, group),
                clipped,
                _pick(self._moments["exp_avg"], group),
                _pick(self._moments["exp_avg_sq"], group),
                [],
                _pick(self._steps, group),
                lr=learning_rate,
                beta1=BETAS[0],
                beta2=BETAS[1],
                found_inf=overflowed,  # The kernel then skips the step.
                **self._options,
            )
            if self._half:
                torch._foreach_copy_(_pick(self._parameters, group), masters)
        if overflowed is not None:
            self._loss_scale /= 1 + overflowed


def _pick(tensors: Mapping[str, Tensor], names: Sequence[str]) -> list[Tensor]:
    return [tensors[name] for name in names]
