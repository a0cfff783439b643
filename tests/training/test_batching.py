import random

import pytest
from jobs import PAIRS
from tokenizers import Tokenizer

from radsum.training.architectures.packed import PackedBart
from radsum.training.architectures.summarizer import load_summarizer
from radsum.training.batching.microbatches import Cutter, footprint
from radsum.training.batching.plan import TrainingSize, devices_worth, plan_batches, training_size
from radsum.training.batching.rows import Rows
from radsum.training.settings.parts import SummarizerSettings
from radsum.training.spec import TRAIN_FILE

MILLION = TrainingSize(10**6)
SEVEN_BILLION = TrainingSize(2_000, parameters=7 * 10**9)


@pytest.mark.parametrize(
    ("given", "size", "gpus", "batch_size", "growth"),
    [
        (None, MILLION, 0, 16, 1),
        (None, MILLION, 1, 64, 2),
        (None, MILLION, 2, 128, 8**0.5),
        (None, MILLION, 8, 512, 3),
        (None, MILLION._replace(tokens_per_example=2048), 1, 16, 1),
        (None, MILLION._replace(tokens_per_example=2048), 8, 64, 2),
        (None, TrainingSize(16_000), 8, 64, 2),  # Which leaves 1,000 steps.
        (None, TrainingSize(500), 8, 16, 1),
        (None, TrainingSize(5), 8, 5, 1),
        (16, MILLION, 8, 16, 1),
        (4096, MILLION, 1, 4096, 1),
        (4096, TrainingSize(100), 0, 100, 1),
    ],
)
def test_the_batch_and_the_rate_follow_tokens_and_gpus(given, size, gpus, batch_size, growth):
    settings = SummarizerSettings(batch_size=given, epochs=4, learning_rate=1e-4)
    plan = plan_batches(settings, size, gpus)
    assert (plan.batch_size, plan.learning_rate) == (batch_size, pytest.approx(growth * 1e-4))
    assert (plan.steps - 1) * batch_size < 4 * size.examples <= plan.steps * batch_size


@pytest.mark.parametrize(
    ("settings", "size", "available", "worth"),
    [
        ({}, TrainingSize(2_000), 8, 1),
        ({}, TrainingSize(50_000), 8, 3),
        ({}, MILLION, 8, 8),
        ({}, MILLION, 0, 1),
        ({"batch_size": 16}, MILLION, 8, 1),
        ({}, SEVEN_BILLION, 8, 4),
        ({"zero_stage": 3}, SEVEN_BILLION, 8, 8),
    ],
)
def test_a_training_gets_only_the_gpus_that_it_can_fill(settings, size, available, worth):
    assert devices_worth(SummarizerSettings(epochs=4, **settings), size, available) == worth


def test_a_trainings_size_is_read_from_its_rows_and_its_model(jobs):
    spec, folder = jobs.prepare("run")
    size = training_size(spec, Rows(folder / TRAIN_FILE))
    tokenizer = Tokenizer.from_file(str(jobs.start / "tokenizer.json"))
    tokens = sum(len(tokenizer.encode(text)) for pair in PAIRS[:-8] for text in pair)
    assert size.examples == 32
    assert tokens <= 32 * size.tokens_per_example <= 2 * tokens
    assert size.parameters == pytest.approx(load_summarizer(jobs.start).num_parameters(), rel=0.01)


def test_microbatches_hold_each_example_once_within_the_budget_and_as_many_on_every_rank():
    draw = random.Random(0)
    for _ in range(500):
        tokens = sorted(draw.choices([1, 20, 100, 900], k=draw.randint(1, 40)))
        cutter = Cutter(
            draw.randint(1, 8), draw.randint(1, 3000), draw.randint(1, 4), draw.random() < 0.5
        )
        shares = [cutter.cut(tokens, rank) for rank in range(cutter.ranks)]
        microbatches = [microbatch for share in shares for microbatch in share]
        assert sorted(index for each in microbatches for index in each) == [*range(len(tokens))]
        assert len({len(share) for share in shares}) == 1
        assert all(shares[0])
        for own in ([tokens[index] for index in each] for each in microbatches if len(each) > 1):
            assert (len(own) * max(own) if cutter.padded else sum(own)) <= cutter.most_tokens
            assert (len(own) - 1) * cutter.accumulation < len(tokens) / cutter.ranks


def test_a_step_is_cut_no_more_than_it_must_be():
    tokens = [10, 10, 10, 100]
    assert Cutter(1, 130, 1, padded=False).cut(tokens, 0) == [range(4)]
    assert Cutter(1, 130, 1, padded=True).cut(tokens, 0) == [range(3, 4), range(3)]
    assert Cutter(1, 130, 2, padded=False).cut(tokens, 0) == [range(2, 4), range(2)]


def test_only_packed_bart_is_budgeted_without_padding(bart):
    model, settings = load_summarizer(bart), SummarizerSettings(precision="fp32")
    packed, padded = footprint(PackedBart(model, dropout=0), settings), footprint(model, settings)
    assert (packed.padded, padded.padded) == (False, True)
    assert 0 < packed.bytes_per_token < padded.bytes_per_token
