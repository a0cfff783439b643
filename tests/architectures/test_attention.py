import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from radsum.training.architectures.attention import Attention, spare_rows

CPU = torch.device("cpu")
SHORT, LONG = [3, 1, 40, 16, 5], [300, 5]


def one_by_one(tensors, queries, keys, causal):
    parts = [each.split(sizes) for each, sizes in zip(tensors, (queries, keys, keys), strict=True)]
    outputs = [
        scaled_dot_product_attention(*(part.transpose(0, 1) for part in own), is_causal=causal)
        for own in zip(*parts, strict=True)
    ]
    return torch.cat(outputs, dim=1).transpose(0, 1)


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
def test_blocks_give_each_sequence_its_own_attention_and_gradients(
    queries, keys, causal, dtype, error
):
    torch.manual_seed(0)
    tensors = [torch.randn(sum(each), 2, 8, requires_grad=True) for each in (queries, keys, keys)]
    spare = [torch.randn(spare_rows(each), 2, 8) for each in (queries, keys, keys)]
    rows = [torch.cat(pair).to(dtype) for pair in zip(tensors, spare, strict=True)]
    packed = Attention(queries, keys, 2, CPU, causal)(*rows)[: sum(queries)]
    results = [
        [output, *torch.autograd.grad(output.square().sum(), tensors)]
        for output in (packed.float(), one_by_one(tensors, queries, keys, causal))
    ]
    torch.testing.assert_close(*results, atol=error, rtol=error / 2)
