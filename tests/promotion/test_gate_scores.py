"""The gate's statistics, on simulated outputs for synthetic reports."""

import random
from dataclasses import replace

import numpy as np
import pytest

from radsum.data.sample.reports import sample_reports
from radsum.evaluation.baselines import constant
from radsum.evaluation.metrics.statistics import Scorer
from radsum.inference.clinical.labeler import RuleLabeler
from radsum.promotion.gate.compare import is_unsettled
from radsum.promotion.gate.floors import floor_checks
from radsum.promotion.gate.scores import group_reports, improves, no_worse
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


def scored(candidate, rival, reports=REPORTS):
    systems = {"candidate": candidate, "rival": rival}
    return list(SCORER.statistics(reports[: len(candidate)], systems).values())


def groups_of(size, sources=None, recent=None, reports=REPORTS):
    sources, recent = sources or ["main"] * size, recent or [False] * size
    return group_reports(reports[:size], sources, recent, (), SETTINGS)


def checks(candidate, rival, reports=REPORTS, settings=SETTINGS, **groups):
    both = scored(candidate, rival, reports)
    judged = groups_of(len(candidate), reports=reports, **groups).judged
    return [check for group in judged for check in no_worse(both, group, "champion", settings)]


def failed(*arguments, **options):
    return [check.name for check in checks(*arguments, **options) if not check.passed]


def is_better(candidate, rival):
    return improves(scored(candidate, rival), range(len(candidate)), SETTINGS)


@pytest.mark.parametrize("size", [50, 200])
def test_a_champion_retrained_with_another_seed_passes(size):
    studies = [replace(r, modality=["CT", "MR", "US", "XR"][n % 4]) for n, r in enumerate(REPORTS)]
    groups = {"sources": (["a", "b", "b"] * size)[:size], "reports": studies}
    twins = [(trained(seed)[:size], trained(seed + 100)[:size]) for seed in range(20)]
    assert 0.28 < np.mean([np.not_equal(*each) for each in twins]) < 0.4
    assert not any(failed(*each, **groups) for each in twins)


def test_normal_for_everything_is_refused():
    names = failed(NORMAL, trained(0))
    for score in ("ROUGE-L", "Pooled factual F1", "Omitted"):
        assert f"{score} on all reports, against the champion" in names


@pytest.mark.parametrize(
    ("invented", "scores"),
    [("Fracture.", ["Unsupported", "Unsupported conditions"]), ("Appendicitis.", ["Unsupported"])],
)
def test_inventing_a_finding_is_refused_though_rouge_barely_moves(invented, scores):
    champion = trained(0)
    candidate = [
        f"{text} {invented}" if row % 6 == 0 else text for row, text in enumerate(champion)
    ]
    assert failed(candidate, champion) == [
        f"{s} on all reports, against the champion" for s in scores
    ]


@pytest.mark.parametrize("size", [7, 12])
def test_worse_on_one_small_source_is_refused_though_the_whole_passes(size):
    candidate = ["Nothing to report."] * size + REFERENCES[size:]
    names = failed(candidate, trained(0), sources=["small"] * size + ["main"] * (200 - size))
    assert "ROUGE-L on source small, against the champion" in names
    assert not [name for name in names if name.startswith("ROUGE") and "source small" not in name]


def test_small_sources_are_also_pooled_and_what_is_too_small_is_named():
    groups = groups_of(200, ["east"] * 2 + ["west"] * 9 + ["main"] * 189, [True] + [False] * 199)
    assert [group.name for group in groups.judged] == [
        *("all reports", "source main", "source west", "small sources (east, west)")
    ]
    assert groups.too_small == ["source east (2)", "recent reports (1)"]


def test_a_loss_that_chance_could_explain_passes_and_says_so():
    candidate = ["Nothing to report."] * 3 + REFERENCES[3:]
    found = checks(candidate, REFERENCES, sources=["small"] * 10 + ["main"] * 190)
    assert all(check.passed for check in found)
    unsettled = [check.name for check in found if is_unsettled(check)]
    assert "ROUGE-L on source small, against the champion" in unsettled


@pytest.mark.parametrize(("field", "value"), [("modality", "XR"), ("body_part", "Knee")])
def test_worse_on_one_kind_of_study_is_refused(field, value):
    reports = [replace(r, **{field: value}) for r in REPORTS[:12]] + REPORTS[12:]
    names = failed(["Nothing to report."] * 12 + REFERENCES[12:], trained(0), reports)
    assert f"ROUGE-L on {field.replace('_', ' ')} {value.lower()}, against the champion" in names


def test_a_brief_candidate_may_omit_a_little_more_than_a_wordy_champion():
    wordy = [f"{text} {REMARKS[4]}" for text in REFERENCES]

    def dropping(every):
        return [NORMAL[0] if row % every == 0 else text for row, text in enumerate(REFERENCES)]

    omitted = "Omitted on all reports, against the champion"
    assert omitted in failed(dropping(7), REFERENCES)
    assert omitted not in failed(dropping(7), wordy)
    assert omitted in failed(dropping(2), wordy)
    assert "Length on all reports, against the champion" in failed(wordy, dropping(7))


def test_worse_on_the_recent_reports_is_refused():
    candidate = REFERENCES[:180] + ["Nothing to report."] * 20
    names = failed(candidate, trained(0), recent=[False] * 180 + [True] * 20)
    assert "ROUGE-L on recent reports, against the champion" in names


def test_a_far_better_candidate_may_be_longer():
    longer = [f"{text} {REMARKS[2]}" for text in REFERENCES]
    assert failed(longer, ["Nothing to report."] * 200) == []
    assert "Length on all reports, against the champion" in failed(longer, REFERENCES)


def test_dropping_one_condition_is_refused_by_name():
    reports = sample_reports("structured", 600, seed=2)
    champion = [report.impression for report in reports]
    candidate = [text.replace("pneumothorax", "gas") for text in champion]
    names = failed(candidate, champion, reports)
    assert "Omitted Pneumothorax on all reports, against the champion" in names


@pytest.mark.parametrize(("reports", "margin"), [(25, 0.14), (100, 0.07), (196, 0.05)])
def test_the_margin_narrows_with_the_root_of_the_count(reports, margin):
    check = checks(REFERENCES[:reports], REFERENCES[:reports])[0]
    assert check.passed
    assert (check.numbers["cases"], check.numbers["margin"]) == pytest.approx((reports, margin))


def test_the_margin_stops_narrowing_at_the_least():
    settings = PromotionSettings(resamples=100, least_margin=0.06)
    assert checks(NORMAL, NORMAL, settings=settings)[0].numbers["margin"] == 0.06


def walk(anchored):
    """The ROUGE-L lost after fifty candidates, each a little worse than the last."""
    first = champion = anchor = trained(0)
    for step in range(1, 51):
        padded = [f"{text} {REMARKS[4]} {REMARKS[3]}" for text in first[: 2 * step]]
        candidate = padded + first[2 * step :]
        rivals = [anchor] if anchored else []
        if not any(failed(candidate, rival) for rival in [*rivals, champion]):
            champion = candidate
            anchor = candidate if is_better(candidate, anchor) else anchor
    last, start = scored(champion, first)
    return (start["rouge"] - last["rouge"])[:, 2].mean()


def test_fifty_small_losses_cannot_add_up_past_the_margin():
    margin = 0.07 / 2**0.5
    assert 0 < walk(anchored=True) < margin
    assert walk(anchored=False) > 2 * margin


def test_a_small_gain_in_rouge_that_costs_findings_makes_no_new_anchor():
    assert is_better(REFERENCES, trained(0))
    careless = [text.replace("pneumothorax", "gas") for text in REFERENCES]
    assert not is_better(careless, [f"{text} {REMARKS[1]}" for text in REFERENCES])
    assert not is_better(careless, careless)


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("outputs", "faults"),
    [
        (REFERENCES, []),
        (NORMAL, ["beats", "Omitted"]),
        ([f"{t} {REMARKS[4] * 9 * (n % 7 == 0)}" for n, t in enumerate(REFERENCES)], ["length"]),
    ],
)
def test_every_candidate_is_held_to_the_baselines_and_a_length(outputs, faults, first):
    served, usual = scored(outputs[:40], NORMAL[:40])
    baselines = {"constant": usual, "nearest": scored(trained(0)[:40], NORMAL[:40])[0]}
    found = floor_checks(served, baselines, groups_of(40).judged[0], first, SETTINGS)
    assert [check.name.split()[0] for check in found if not check.passed] == faults
