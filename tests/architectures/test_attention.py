from itertools import pairwise

import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from radsum.training.architectures import attention
from radsum.training.architectures.attention import Attention, spare_rows
from radsum.training.engines import training_device

SHORT, LONG = [3, 1, 40, 16, 5], [300, 5]


def one_by_one(tensors, queries, keys, causal):
    parts = [each.split(sizes) for each, sizes in zip(tensors, (queries, keys, keys), strict=True)]
    outputs = [
        scaled_dot_product_attention(*(part.transpose(0, 1) for part in own), is_causal=causal)
        for own in zip(*parts, strict=True)
    ]
    return torch.cat(outputs, dim=1).transpose(0, 1)


def flash_contract(query, key, value, *, cu_seq_q, cu_seq_k, max_q, max_k, window_size):
    """What `varlen_attn` documents. Rows outside every sequence stay unwritten."""
    assert cu_seq_q.dtype == cu_seq_k.dtype == torch.int32
    assert (max_q, max_k) == (cu_seq_q.diff().max(), cu_seq_k.diff().max())
    causal = {(-1, -1): False, (-1, 0): True}[window_size]
    output = torch.full_like(query, torch.nan)
    for rows, seen in zip(pairwise(cu_seq_q), pairwise(cu_seq_k), strict=True):
        parts = query[slice(*rows)], key[slice(*seen)], value[slice(*seen)]
        own = scaled_dot_product_attention(*(p.transpose(0, 1) for p in parts), is_causal=causal)
        output[slice(*rows)] = own.transpose(0, 1)
    return output


@pytest.fixture(params=["this device's kernel", "flash's offsets"])
def kernel(request, monkeypatch):
    if request.param == "flash's offsets":
        monkeypatch.setattr(attention, "flash_runs", lambda query: True)
        monkeypatch.setattr(attention, "varlen_attn", flash_contract)


@pytest.mark.usefixtures("kernel")
@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 1e-4), (torch.bfloat16, 0.1)])
@pytest.mark.parametrize(
    ("queries", "keys", "causal"),
    [
        (SHORT, [2, 7, 4, 33, 16], False),
        (SHORT, SHORT, True),
        ([32, 64], [64, 32], False),
        (LONG, LONG, False),
        (LONG, LONG, True),
    ],
)
def test_each_sequence_gets_its_own_attention_and_gradients(queries, keys, causal, dtype, error):
    torch.manual_seed(0)
    tensors = [torch.randn(sum(each), 2, 8, requires_grad=True) for each in (queries, keys, keys)]
    spare = [torch.randn(spare_rows(each), 2, 8) for each in (queries, keys, keys)]
    device = training_device()
    rows = [torch.cat(pair).to(device, dtype) for pair in zip(tensors, spare, strict=True)]
    whole = Attention(queries, keys, 2, device, causal)(*rows).cpu()
    assert whole.isfinite().all()  # A NaN in a spare row would reach every weight's gradient.
    packed = whole[: sum(queries)]
    results = [
        [output, *torch.autograd.grad(output.square().sum(), tensors)]
        for output in (packed.float(), one_by_one(tensors, queries, keys, causal))
    ]
    torch.testing.assert_close(*results, atol=error, rtol=error / 2)
