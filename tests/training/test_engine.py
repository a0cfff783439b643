from copy import deepcopy

import pytest
import torch
from partly_frozen import OPTIONS, PartlyFrozen, check_training_and_resuming
from torch import nn

from radsum.training.engines import SingleEngine
from radsum.training.settings import SummarizerSettings


def test_two_pieces_a_step_follow_adamw_with_clipping():
    torch.manual_seed(0)
    module = nn.Linear(4, 3)
    plain = deepcopy(module)
    optimizer = torch.optim.AdamW(plain.parameters(), 0.01, weight_decay=0.1)
    engine = SingleEngine(module, SummarizerSettings(precision="fp32", weight_decay=0.1))
    for size in (10, 0.01, 3):
        rows = size * torch.randn(2, 4)
        for piece, row in enumerate(rows.to(module.bias.device)):
            engine.backward_and_step(
                size * module(row).square().sum(), 0.01, last_microbatch=piece == 1
            )
        (size * plain(rows).square().sum()).backward()
        nn.utils.clip_grad_norm_(plain.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
    torch.testing.assert_close(engine.read(), dict(plain.state_dict()))


def test_fp16_skips_the_steps_that_overflow_and_then_learns():
    module = nn.Linear(1, 1, bias=False)
    nn.init.ones_(module.weight)
    engine = SingleEngine(module, SummarizerSettings(precision="fp16"))
    weights = []
    for _ in range(4):
        engine.backward_and_step(3 * module.weight.float().sum(), 0.25, last_microbatch=True)
        weights.append(engine.read()["weight"].item())
    assert weights == pytest.approx([1, 1, 0.75, 0.5])


def test_only_trainable_parameters_learn_and_are_stored():
    check_training_and_resuming(lambda: SingleEngine(PartlyFrozen(), SummarizerSettings(**OPTIONS)))


def test_frozen_parameters_are_cast_and_buffers_are_not():
    module = PartlyFrozen().float()
    SingleEngine(module, SummarizerSettings(precision="bf16"))
    assert {value.dtype for value in module.parameters()} == {torch.bfloat16}
    assert module.frequencies.dtype == torch.float32
