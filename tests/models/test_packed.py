import pytest
import torch

from radsum.models.inputs import model_input
from radsum.models.packed import attend_each, attend_padded


@pytest.mark.parametrize(
    ("queries", "keys", "causal"), [([3, 1, 5], [2, 7, 4], False), ([3, 1, 5], [3, 1, 5], True)]
)
def test_the_gpu_and_cpu_attention_agree(queries, keys, causal):
    torch.manual_seed(0)
    tensors = [torch.randn(sum(lengths), 2, 8) for lengths in (queries, keys, keys)]
    torch.testing.assert_close(
        attend_padded(*tensors, queries, keys, causal), attend_each(*tensors, queries, keys, causal)
    )


def test_capitals_and_stray_stops_read_as_plain_text():
    text = model_input("LUNGS:  CLEAR.. A 1.5 CM\nNODULE. .", "Cough.")
    assert text == "Lungs: Clear. A 1.5 cm nodule. || Cough."
