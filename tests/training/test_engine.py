from copy import deepcopy
from functools import partial

import pytest
import torch
from partly_frozen import (
    OPTIONS,
    STEPS,
    PartlyFrozen,
    check_training_and_resuming,
    train,
    train_plainly,
)
from torch import nn

from radsum.training.engines import SingleEngine
from radsum.training.settings.parts import SummarizerSettings

# A CPU updates each tensor by itself, and a GPU many at once.
pytestmark = pytest.mark.parametrize(
    "build",
    [partial(SingleEngine, group_elements=size) for size in (0, 30, 10**6)],
    ids=["singly", "in groups", "at once"],
)


def test_two_microbatches_a_step_follow_adamw_with_clipping(build):
    torch.manual_seed(0)
    module = nn.Linear(4, 3)
    plain = deepcopy(module)
    optimizer = torch.optim.AdamW(plain.parameters(), 0.01, weight_decay=0.1)
    engine = build(module, SummarizerSettings(precision="fp32", weight_decay=0.1))
    for size in (10, 0.01, 3):
        rows = size * torch.randn(2, 4)
        for index, row in enumerate(rows.to(module.bias.device)):
            engine.backward_and_step(
                size * module(row).square().sum(), 0.01, last_microbatch=index == 1
            )
        (size * plain(rows).square().sum()).backward()
        nn.utils.clip_grad_norm_(plain.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
    torch.testing.assert_close(engine.read(), dict(plain.state_dict()))


def test_fp16_skips_the_steps_that_overflow_and_then_learns(build):
    module = nn.Linear(1, 1, bias=False)
    nn.init.ones_(module.weight)
    engine = build(module, SummarizerSettings(precision="fp16"))
    weights = []
    for _ in range(4):
        engine.backward_and_step(3 * module.weight.float().sum(), 0.25, last_microbatch=True)
        weights.append(engine.read()["weight"].item())
    assert weights == pytest.approx([1, 1, 0.75, 0.5])


def test_only_trainable_parameters_learn_and_are_stored(build):
    check_training_and_resuming(partial(build, settings=SummarizerSettings(**OPTIONS)))


def test_bf16_follows_fp32_and_the_module_follows_its_masters(build):
    module = PartlyFrozen()
    weights = train(build(module, SummarizerSettings(**OPTIONS | {"precision": "bf16"})), STEPS)
    torch.testing.assert_close(weights, train_plainly(), atol=2e-3, rtol=0)
    assert torch.equal(module.adapter.weight.cpu(), weights["adapter.weight"].bfloat16())


def test_frozen_parameters_are_cast_and_buffers_are_not(build):
    module = PartlyFrozen().float()
    build(module, SummarizerSettings(precision="bf16"))
    assert {value.dtype for value in module.parameters()} == {torch.bfloat16}
    assert module.frequencies.dtype == torch.float32
