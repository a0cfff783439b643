"""A small model with frozen and idle parameters. As a script, one rank that checks ZeRO on it."""

import os
from functools import partial

import torch
from torch import nn

from radsum.training.engines import MOMENTS
from radsum.training.settings.parts import SummarizerSettings

RATE = 0.01
OPTIONS = {"precision": "fp32", "weight_decay": 0.1}
TRAINED = {f"{layer}.{kind}" for layer in ("adapter", "idle") for kind in ("weight", "bias")}
STEPS = torch.randn(4, 4, 5, generator=torch.Generator().manual_seed(0))


class PartlyFrozen(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.base, self.adapter, self.idle = (nn.Linear(5, 5) for _ in range(3))
        self.base.bfloat16().requires_grad_(False)
        self.register_buffer("frequencies", torch.ones(1))

    def forward(self, rows):
        hidden = self.base(rows.to(self.base.weight.device, self.base.weight.dtype))
        output = self.base(self.adapter(hidden)).float()
        return output.square().sum(), output


def train(engine, steps):
    for rows in steps:
        mine = rows[engine.rank :: engine.world].chunk(2)
        for index, microbatch in enumerate(mine):
            loss, _ = engine.forward(microbatch)
            engine.backward_and_step(loss, RATE, last_microbatch=index == 1)
    return engine.read()


def train_plainly():
    module = PartlyFrozen().float()
    trained = {name: value for name, value in module.named_parameters() if name in TRAINED}
    optimizer = torch.optim.AdamW(trained.values(), RATE, weight_decay=OPTIONS["weight_decay"])
    for rows in STEPS:
        for value in trained.values():
            value.grad = torch.zeros_like(value)
        module(rows)[0].backward()
        nn.utils.clip_grad_norm_(trained.values(), 1)
        optimizer.step()
    return {name: value.data for name, value in trained.items()}


def check_training_and_resuming(build):
    """Half of the steps in one engine, and the rest in another that is given its state.

    Only rank zero may hold whole tensors.
    """
    first, second = build(PartlyFrozen()), build(PartlyFrozen())
    weights = train(first, STEPS[:2])
    moments = {moment: first.read(moment) for moment in MOMENTS}
    second.write(weights)
    second.write_optimizer(moments, 2)
    torch.testing.assert_close(train(second, STEPS[2:]), {} if second.rank else train_plainly())


if __name__ == "__main__":
    from radsum.training.zero import ZeroEngine

    for stage, offload in [(1, False), (2, False), (2, True), (3, False)]:
        settings = SummarizerSettings(**OPTIONS, zero_stage=stage, offload=offload)
        check_training_and_resuming(partial(ZeroEngine, settings=settings, any_batch=STEPS[0]))
    torch.distributed.barrier()
    os._exit(0)
