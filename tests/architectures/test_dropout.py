import pytest
import torch

from radsum.training.architectures.dropout import PatternDropout


def test_it_drops_its_share_keeps_the_mean_and_follows_the_seed():
    dropout, ones = PatternDropout(0.25), torch.ones(4, 200, 64)
    torch.manual_seed(1)
    first, second = dropout(ones), dropout(ones)
    assert (first == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.02)
    assert not torch.equal(first, second)
    torch.manual_seed(1)
    assert torch.equal(dropout(ones), first)
    assert torch.equal(dropout.eval()(ones), ones)
