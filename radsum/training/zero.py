"""The engine for several processes: DeepSpeed ZeRO, on GPUs or CPUs."""

from collections.abc import Mapping, Sequence
from typing import Any

import deepspeed
import torch
from deepspeed import utils as fragments
from torch import Tensor, distributed, nn

from .engines import (
    BETAS,
    MAX_GRADIENT_NORM,
    MOMENTS,
    T,
    Weights,
    adamw_options,
    cast_parameters,
    compute_type,
    trainable,
)
from .settings.loop import TrainingSettings


def zero_config(settings: TrainingSettings, parameters: int) -> dict[str, Any]:
    # DeepSpeed's default buffers take gigabytes, however small the model is.
    bucket = min(parameters, 50_000_000)
    zero: dict[str, Any] = {
        "stage": settings.zero_stage,
        "reduce_bucket_size": bucket,
        "allgather_bucket_size": bucket,
    }
    if settings.offload:
        zero["offload_optimizer"] = {"device": "cpu"}
        if settings.zero_stage == 3:
            zero["offload_param"] = {"device": "cpu"}
    dtype = compute_type(settings.precision)
    return {
        "train_micro_batch_size_per_gpu": 1,  # Only feeds DeepSpeed's own counters.
        # Steps differ in their number of microbatches, so each `step` call ends one.
        "managed_gradient_accumulation": False,
        "timers": {"throughput": {"enabled": False}},  # They wait for the GPU at each microbatch.
        "gradient_clipping": MAX_GRADIENT_NORM,
        "bf16": {"enabled": dtype == torch.bfloat16},
        "fp16": {"enabled": dtype == torch.float16},
        "zero_optimization": zero,
        # torch's fused AdamW also runs on the CPU, and needs no compiler.
        "zero_force_ds_cpu_optimizer": False,
    }


class ZeroEngine:
    def __init__(self, module: nn.Module, settings: TrainingSettings, any_batch: Any) -> None:
        # This op serves inference only, yet would be compiled when the group starts.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
        deepspeed.init_distributed("nccl" if torch.cuda.is_available() else "gloo")
        self.rank, self.world = distributed.get_rank(), distributed.get_world_size()
        self._module, self._settings, self._any_batch = module, settings, any_batch
        self._parameters = trainable(module)
        self._shapes = {name: value.shape for name, value in self._parameters.items()}
        cast_parameters(module, compute_type(settings.precision))
        self._optimizer = torch.optim.AdamW(
            self._parameters.values(), settings.learning_rate, BETAS, **adamw_options(settings)
        )
        config = zero_config(settings, sum(value.numel() for value in self._parameters.values()))
        self._engine = deepspeed.initialize(model=module, optimizer=self._optimizer, config=config)[
            0
        ]

    def forward(self, batch: Any) -> tuple[Tensor, Tensor]:
        output: tuple[Tensor, Tensor] = self._engine(batch)
        return output

    def backward_and_step(
        self, loss: Tensor, learning_rate: float, *, last_microbatch: bool
    ) -> None:
        self._engine.backward(loss * self.world)  # DeepSpeed averages over the ranks.
        if last_microbatch:
            self._optimizer.param_groups[0]["lr"] = learning_rate
            self._engine.step()

    def total(self, values: Sequence[float]) -> list[float]:
        sums = torch.tensor(values, dtype=torch.float64, device=self._engine.device)
        distributed.all_reduce(sums)
        return sums.tolist()

    def broadcast(self, value: T) -> T:
        carried = [value]
        distributed.broadcast_object_list(carried, device=self._engine.device)
        return carried[0]

    def read(self, moment: str | None = None) -> Weights:
        weights = {}
        for name, parameter in self._parameters.items():
            if moment:
                whole = fragments.safe_get_full_optimizer_state(parameter, moment)
            else:
                whole = fragments.safe_get_full_fp32_param(parameter)
            if self.rank == 0:
                weights[name] = whole.detach().to("cpu", copy=True)
        return weights

    def write(self, weights: Mapping[str, Tensor]) -> None:
        self._scatter(weights, None)
        # An idle step copies the fp32 weights to the model, and creates the optimizer's state.
        self._module.train()
        self.backward_and_step(self.forward(self._any_batch)[0] * 0, 0.0, last_microbatch=True)

    def write_optimizer(self, moments: Mapping[str, Weights], step: int) -> None:
        for moment in MOMENTS:
            self._scatter(moments[moment], moment)
        for state in self._optimizer.state.values():
            state["step"].fill_(step)

    def _scatter(self, tensors: Mapping[str, Tensor], moment: str | None) -> None:
        """Sends rank zero's tensors one at a time, and each rank keeps its own shard."""
        for name, parameter in self._parameters.items():
            whole = torch.empty(self._shapes[name], device=self._engine.device)
            if self.rank == 0:
                whole.copy_(tensors[name])
            distributed.broadcast(whole, 0)
            self._set(parameter, whole, moment)

    def _set(self, parameter: Tensor, value: Tensor, moment: str | None) -> None:
        if self._settings.zero_stage < 3:
            setters = fragments.safe_set_full_fp32_param, fragments.safe_set_full_optimizer_state
        else:
            # Stage 3's whole-tensor setter fails on a size that the ranks don't divide.
            setters = fragments.safe_set_local_fp32_param, fragments.safe_set_local_optimizer_state
            padded = nn.functional.pad(value.flatten(), (0, -value.numel() % self.world))
            value = padded.chunk(self.world)[self.rank]
        if moment:
            setters[1](parameter, value, moment)
        else:
            setters[0](parameter, value)
