"""A step on torch's meta device, which takes the GPU's code path.

Meta tensors have no values, so a step that waited to read one would fail here.
"""

from collections import Counter
from pathlib import Path

import pytest
import torch
from tiny import byte_level_tokenizer, save
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import BartConfig, BartForConditionalGeneration

from radsum.training.architectures.summarizer import load_summarizer
from radsum.training.batching.rows import write_rows
from radsum.training.loop import Training
from radsum.training.spec import VALIDATION_FILE

# With AdamW called for each tensor, and attention on padded blocks.
CALLS_BEFORE_FUSING = 2663


class Calls(TorchDispatchMode):
    """Counts every operator but views, which start no kernel."""

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        if not operator.is_view:
            self.counts[operator.overloadpacket.__name__] += 1
        return operator(*arguments, **options or {})


@pytest.fixture(scope="module")
def narrow_bart_base(tmp_path_factory):
    tokenizer = byte_level_tokenizer()
    shape = {"layers": 6, "attention_heads": 2, "ffn_dim": 32}
    halves = {f"{half}_{key}": shape[key] for half in ("encoder", "decoder") for key in shape}
    config = BartConfig(vocab_size=len(tokenizer), d_model=16, **halves)
    return save(BartForConditionalGeneration, config, tokenizer, tmp_path_factory.mktemp("narrow"))


@pytest.fixture
def count_step(jobs, narrow_bart_base, monkeypatch):
    monkeypatch.setattr("radsum.training.engines.training_device", lambda: torch.device("meta"))
    # As on a GPU, a move keeps the embeddings tied, and foreach kernels exist.
    monkeypatch.setattr(torch.__future__, "get_swap_module_params_on_conversion", lambda: True)
    devices = "torch.utils._foreach_utils._get_foreach_kernels_supported_devices"
    monkeypatch.setattr(devices, lambda: ["meta"])
    jobs.start = narrow_bart_base

    def count(*, flash, **settings):
        monkeypatch.setattr("radsum.training.architectures.attention.flash_runs", lambda _: flash)
        spec, folder = jobs.prepare("run", batch_size=16, dropout=0.1, **settings)
        write_rows(folder / VALIDATION_FILE, [])
        training = Training(spec, folder, lambda values, step: None, distributed=False)
        with Calls() as calls:
            share = training.share(0)
            training.step(0, share, share.count)
        return calls.counts

    return count


def test_a_step_makes_at_most_half_the_calls(count_step):
    counts = count_step(flash=True, precision="bf16")
    assert counts.total() <= CALLS_BEFORE_FUSING / 2
    assert counts["_varlen_attn"] == counts["_varlen_attn_backward"] == 18
    assert counts["_fused_adamw_"] == 1


def test_an_older_gpu_accumulates_and_scales_its_loss_without_waiting(count_step):
    counts = count_step(flash=False, precision="fp16", accumulation=2)
    assert counts["_fused_adamw_"] == counts["_foreach_norm"] == 1
    assert counts["nll_loss_backward"] == 2


def test_transformers_loads_no_kernels_from_its_hub(narrow_bart_base):
    assert not load_summarizer(narrow_bart_base).use_kernels


def test_the_device_check_times_every_recipe(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from benchmarks import device

    # The real peak takes longer to find than all the rest.
    monkeypatch.setattr(device.ours, "multiply", lambda work: device.Timing(1e15, 1))
    rows = device.measure(device.TINY, tmp_path)["cases"]
    assert [(row["case"], row["recipe"]) for row in rows] == [
        ("training", "radsum, batch 48"),
        ("training", "Seq2SeqTrainer, batch 16"),
        ("training", "Seq2SeqTrainer, batch 48"),
        ("drafting", "radsum"),
        ("drafting", "generate"),
    ]
    assert all(row["share_of_peak"] > 0 for row in rows)
