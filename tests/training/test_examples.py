"""Windows, corruption and the order of examples."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from radsum.training.batching.rows import Order, Rows, write_rows
from radsum.training.objectives.corruption import Corruptor, Window, central_sentences
from radsum.training.objectives.windows import windows
from radsum.training.settings.parts import PretrainSettings

MASK = -1
seeded = settings(derandomize=True, max_examples=100, deadline=None)
sentence_lengths = st.lists(st.integers(1, 30), min_size=1, max_size=12)


def corrupt(task, lengths, seed):
    """Token n is the nth of the window, so a token says where it came from."""
    ends = np.cumsum(lengths).tolist()
    tokens = [list(range(end - length, end)) for end, length in zip(ends, lengths, strict=True)]
    window = Window([" ".join(f"w{token % 7}" for token in each) for each in tokens], tokens)
    return Corruptor(PretrainSettings(), MASK).apply(task, window, np.random.default_rng(seed))


@seeded
@given(sentence_lengths, st.integers(0, 99))
def test_infilling_hides_at_most_its_share_and_only_behind_masks(lengths, seed):
    source, target = corrupt("infilling", lengths, seed)
    assert (source, target) == corrupt("infilling", lengths, seed)
    assert target == list(range(sum(lengths)))
    kept = [token for token in source if token != MASK]
    assert kept == sorted(set(kept))
    assert 0 <= len(target) - len(kept) <= max(1, round(0.3 * len(target)))
    for first, second in zip([-2, *source], [*source, len(target)], strict=True):
        assert (first, second) != (MASK, MASK)
        if MASK not in (first, second):
            assert second == max(first, -1) + 1


def test_infilling_hides_about_its_share_and_permutation_moves_sentences():
    source, target = corrupt("infilling", [20] * 50, 0)
    assert 1 - (len(source) - source.count(MASK)) / len(target) == pytest.approx(0.3, abs=0.02)
    source, target = corrupt("permutation", [20] * 50, 0)
    assert source != target


@seeded
@given(sentence_lengths.filter(lambda lengths: len(lengths) > 1), st.integers(0, 99))
def test_sentence_tasks_lose_and_leak_nothing(lengths, seed):
    everything = list(range(sum(lengths)))
    for task in ("gap_sentences", "next_segment"):
        source, target = corrupt(task, lengths, seed)
        kept = [token for token in source if token != MASK]
        assert kept
        assert target
        assert sorted(kept + target) == everything
    source, target = corrupt("permutation", lengths, seed)
    assert sorted(source) == target == everything


@seeded
@given(st.lists(st.text("abC 1,", min_size=1, max_size=25), min_size=2, max_size=9), st.data())
def test_gap_sentences_are_those_that_rouge_score_picks(sentences, data):
    count = data.draw(st.integers(1, len(sentences) - 1))
    scorer = RougeScorer(["rouge1"])
    rests = [" ".join(sentences[:n] + sentences[n + 1 :]) for n in range(len(sentences))]
    scores = [
        round(scorer.score(rest, sentence)["rouge1"].fmeasure, 12)
        for rest, sentence in zip(rests, sentences, strict=True)
    ]
    best = sorted(range(len(scores)), key=lambda index: -scores[index])[:count]
    assert central_sentences(sentences, count) == sorted(best)


@seeded
@given(st.lists(st.integers(0, 25), max_size=15), st.sampled_from([None, 1, 4, 10]))
def test_windows_hold_every_word_and_each_has_a_new_one(line_lengths, stride):
    numbers = iter(range(sum(line_lengths)))
    document = "\n".join(" ".join(f"w{next(numbers)}" for _ in range(n)) for n in line_lengths)
    found = [" ".join(window).split() for window in windows(document, 10, stride)]
    seen = {}
    for words in found:
        assert len(words) <= 10
        assert words[-1] not in seen
        seen |= dict.fromkeys(words)
    assert list(seen) == document.split()
    if stride is None:
        assert sum(map(len, found)) == len(seen)


def test_a_stride_overlaps_windows():
    assert list(windows("a b\nc d\ne f", 4, 2)) == [["a b", "c d"], ["c d", "e f"]]


@pytest.mark.parametrize("count", [4, 64, 96])
def test_each_epoch_reads_each_row_once(tmp_path, monkeypatch, count):
    monkeypatch.setattr("radsum.training.batching.rows._SHUFFLE_BLOCK", 40)
    write_rows(tmp_path / "rows.jsonl", ("x" * (n * 7 % 13) for n in range(count)))
    order = Order(Rows(tmp_path / "rows.jsonl"), 4, 0)
    read = Counter(example for step in range(count // 2) for example in order.batch(step))
    assert read == Counter((epoch, index) for epoch in (0, 1) for index in range(count))


def test_batches_differ_by_epoch_and_seed_and_rise_in_length(tmp_path):
    write_rows(tmp_path / "rows.jsonl", ("x" * (n * 7 % 13) for n in range(64)))
    rows = Rows(tmp_path / "rows.jsonl")
    batches = [Order(rows, 8, seed).batch(step) for seed in (0, 1) for step in (0, 8)]
    assert len({frozenset(index for _, index in batch) for batch in batches}) == 4
    for sizes in ([rows.size(index) for _, index in batch] for batch in batches):
        assert sizes == sorted(sizes)
