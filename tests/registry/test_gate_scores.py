"""The gate's statistics, on simulated outputs for synthetic reports."""

import random

import numpy as np
import pytest

from radsum.data.sample.reports import sample_reports
from radsum.evaluation.baselines import constant
from radsum.evaluation.metrics.statistics import Scorer
from radsum.inference.clinical.labeler import RuleLabeler
from radsum.promotion.gate.scores import Pair, beats_constant, improves, no_worse
from radsum.promotion.gate.settings import PromotionSettings

SETTINGS = PromotionSettings(resamples=500)
SCORER = Scorer(RuleLabeler())
REPORTS = sample_reports("structured", 200, seed=1)
REFERENCES = [report.impression for report in REPORTS]
NORMAL = constant(REPORTS, REPORTS)
REMARKS = [
    "",
    "Stable.",
    "Compare with older films.",
    "Please compare with any older films.",
    "The referring team was told of this result by telephone.",
]


def trained(seed):
    """A good model: right in substance, and worded by the seed on some reports."""
    usual, own = random.Random(0), random.Random(f"seed {seed}")
    outputs = []
    for reference in REFERENCES:
        remark = usual.choice(REMARKS)
        if own.random() < 0.24:
            remark = own.choice(REMARKS)
        sentences = reference.split(". ")
        kept = (
            ". ".join(sentences[:-1]) + "." if sentences[1:] and own.random() < 0.05 else reference
        )
        outputs.append(f"{kept} {remark}".strip())
    return outputs


def pair(candidate, rival, sources=None, recent=None):
    size = len(candidate)
    statistics = SCORER.statistics(REPORTS[:size], {"candidate": candidate, "rival": rival})
    return Pair(*statistics.values(), sources or ["main"] * size, recent or [False] * size)


def failed(compared):
    return [check.name for check in no_worse(compared, "champion", SETTINGS) if not check.passed]


def test_a_champion_retrained_with_another_seed_passes():
    twins = [pair(trained(seed), trained(seed + 100)) for seed in range(20)]
    gaps = np.array([each.candidate["rouge"][:, 2] - each.rival["rouge"][:, 2] for each in twins])
    assert 0.28 < (gaps != 0).mean() < 0.4
    assert 0.15 < gaps.std() < 0.19
    assert sum(not failed(each) for each in twins) >= 19


def test_normal_for_everything_is_refused():
    names = failed(pair(NORMAL, trained(0)))
    for score in ("ROUGE-L", "Factual F1", "Omitted"):
        assert f"{score} on all reports, against the champion" in names


def test_inventing_a_condition_is_refused_though_rouge_barely_moves():
    champion = trained(0)
    candidate = [f"{text} Fracture." if row % 6 == 0 else text for row, text in enumerate(champion)]
    assert failed(pair(candidate, champion)) == ["Unsupported on all reports, against the champion"]


def test_worse_on_one_small_source_is_refused_though_the_whole_passes():
    champion = trained(0)
    candidate = ["Nothing to report."] * 12 + REFERENCES[12:]
    names = failed(pair(candidate, champion, ["small"] * 12 + ["main"] * 188))
    assert "ROUGE-L on source small, against the champion" in names
    assert not [name for name in names if name.startswith("ROUGE") and "source small" not in name]


def test_sources_too_small_to_judge_alone_are_pooled_and_the_verdict_says_so():
    compared = pair(
        ["Nothing to report."] * 12 + REFERENCES[12:],
        trained(0),
        ["east"] * 5 + ["west"] * 7 + ["main"] * 188,
    )
    assert "ROUGE-L on small sources (east, west), against the champion" in failed(compared)
    pooling = no_worse(compared, "champion", SETTINGS)[-1]
    assert "fewer than 10 reports are pooled as small sources (east, west)" in pooling.detail


def test_a_pool_that_is_still_too_small_counts_only_in_the_whole():
    checks = no_worse(pair(trained(0), trained(0), ["east"] * 3 + ["main"] * 197), "x", SETTINGS)
    assert not [check for check in checks if "east" in check.name]
    assert "small sources (east) are only 3, and count only among all reports" in checks[-1].detail


def test_worse_on_the_recent_reports_is_refused():
    candidate = REFERENCES[:180] + ["Nothing to report."] * 20
    names = failed(pair(candidate, trained(0), recent=[False] * 180 + [True] * 20))
    assert "ROUGE-L on recent reports, against the champion" in names


def test_dropping_one_condition_is_refused_by_name():
    reports = sample_reports("structured", 600, seed=2)
    champion = [report.impression for report in reports]
    candidate = [text.replace("pneumothorax", "gas") for text in champion]
    statistics = SCORER.statistics(reports, {"candidate": candidate, "champion": champion})
    names = failed(Pair(*statistics.values(), ["main"] * 600, [False] * 600))
    assert "Omitted Pneumothorax on all reports, against the champion" in names


@pytest.mark.parametrize(("reports", "margin"), [(25, 0.14), (100, 0.07), (196, 0.05)])
def test_the_margin_narrows_with_the_root_of_the_count(reports, margin):
    check = no_worse(pair(REFERENCES[:reports], REFERENCES[:reports]), "champion", SETTINGS)[0]
    assert check.passed
    assert check.numbers == pytest.approx(
        {"candidate": 1, "rival": 1, "cases": reports, "worst_loss": 0, "margin": margin}
    )


def test_the_margin_stops_narrowing_at_the_least():
    settings = PromotionSettings(resamples=100, least_margin=0.06)
    assert no_worse(pair(NORMAL, NORMAL), "champion", settings)[0].numbers["margin"] == 0.06


def walk(anchored):
    """The ROUGE-L lost after fifty candidates, each a little worse than the last."""
    first = champion = anchor = trained(0)
    for step in range(1, 51):
        padded = [f"{text} {REMARKS[4]} {REMARKS[3]}" for text in first[: 2 * step]]
        candidate = padded + first[2 * step :]
        rivals = [anchor] if anchored else []
        if not any(failed(pair(candidate, rival)) for rival in [*rivals, champion]):
            champion = candidate
            anchor = candidate if improves(pair(candidate, anchor), SETTINGS) else anchor
    end = pair(champion, first)
    return (end.rival["rouge"] - end.candidate["rouge"])[:, 2].mean()


def test_fifty_small_losses_cannot_add_up_past_the_margin():
    margin = 0.07 / 2**0.5
    assert 0 < walk(anchored=True) < margin
    assert walk(anchored=False) > 2 * margin


def test_a_gain_in_rouge_that_costs_a_condition_makes_no_new_anchor():
    assert improves(pair(REFERENCES, trained(0)), SETTINGS)
    wordy = [f"{text} {REMARKS[4]}" for text in REFERENCES]
    careless = [text.replace("pneumothorax", "gas") for text in REFERENCES]
    assert not improves(pair(careless, wordy), SETTINGS)
    assert not improves(pair(wordy, wordy), SETTINGS)


@pytest.mark.parametrize(("outputs", "passed"), [(REFERENCES, True), (NORMAL, False)])
def test_a_first_model_must_beat_the_constant_baseline(outputs, passed):
    compared = pair(outputs[:40], NORMAL[:40])
    assert beats_constant(compared.candidate, compared.rival, SETTINGS).passed is passed
