"""The search, on a table of probabilities in place of a model."""

import math
from itertools import product

import numpy as np
import pytest

from radsum.inference.backends.beams import END, Search
from radsum.inference.backends.settings import DecodingSettings


def searched(table, max_tokens=64, **settings):
    """`table[token]` holds the log probabilities of the token after it; END's row starts."""
    plain = {"length_penalty": 0, "no_repeat_ngram": 0, "margin": None}
    search, widths = Search(DecodingSettings(**plain | settings), max_tokens), []
    while search.live:
        widths.append(len(search.live))
        rows = [table[(END, *beam.tokens)[-1]] for beam in search.live]
        ranked = [sorted(enumerate(row), key=lambda choice: -choice[1]) for row in rows]
        search.advance([choices[: search.wanted] for choices in ranked])
    return search.result(), widths


@pytest.mark.parametrize("seed", range(20))
def test_a_beam_wide_enough_for_everything_ranks_every_sequence(seed):
    table = np.log(np.random.default_rng(seed).dirichlet(np.ones(3), 3))
    sequences = {
        tokens[: tokens.index(END) + 1] if END in tokens else tokens
        for tokens in product(range(3), repeat=4)
    }
    exact = {tokens: table[(END, *tokens[:-1]), tokens].sum() for tokens in sequences}
    beams, _ = searched(table, beams=100, max_tokens=4)
    assert dict(beams) == pytest.approx(exact)
    assert [each for _, each in beams] == pytest.approx(sorted(exact.values(), reverse=True))


def test_a_sure_model_gets_one_beam_and_an_unsure_one_more():
    sure = np.log([[0.01, 0.98, 0.01], [0.01, 0.01, 0.98], [0.98, 0.01, 0.01]])
    beams, widths = searched(sure, margin=2)
    assert beams == [((1, 2, END), pytest.approx(3 * math.log(0.98)))]
    assert widths == [1, 1, 1]
    assert max(searched(np.log(np.full((3, 3), 1 / 3)), margin=2)[1]) > 1


@pytest.mark.parametrize("size", [1, 2, 3])
def test_no_run_of_tokens_comes_twice(size):
    endless = np.log([[1e-9, 0.6, 0.4]] * 3)
    beams, _ = searched(endless, no_repeat_ngram=size, beams=3)
    assert beams
    for tokens, _ in beams:
        runs = [tokens[at : at + size] for at in range(len(tokens) - size + 1)]
        assert len(runs) == len(set(runs))
