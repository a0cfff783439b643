import numpy as np
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from radsum.data.sample.reports import sample_reports
from radsum.evaluation.metrics import bleu, bootstrap
from radsum.evaluation.metrics.conditions import columns
from radsum.evaluation.metrics.scores import CHEXBERT, FACTUAL, scores, totals
from radsum.evaluation.metrics.statistics import Scorer
from radsum.inference.clinical.labeler import RuleLabeler
from radsum.report import Report

SCORER = Scorer(RuleLabeler())
REPORTS = sample_reports("structured", 150, seed=3)
OUTPUTS = [REPORTS[row - row % 2].impression for row in range(len(REPORTS))]
TEXTS = st.lists(st.sampled_from(["no", "left", "mass", "1.5", "."]), max_size=9).map(" ".join)


def score(reports, outputs):
    return scores(totals(SCORER.statistics(reports, {"model": outputs})["model"]))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4))
def test_bleu_equals_sacrebleus(pairs):
    references, outputs = zip(*pairs, strict=True)
    expected = sacrebleu.corpus_bleu(outputs, [references], force=True).score / 100
    sums = np.sum([bleu.counts(*pair) for pair in pairs], axis=0)
    assert bleu.from_counts(sums) == pytest.approx(expected)


@pytest.mark.parametrize(("name", "classes"), [("factual_f1", FACTUAL), ("chexbert_f1", CHEXBERT)])
def test_clinical_f1_equals_scikit_learns_macro_f1(name, classes):
    truth = SCORER.flags([report.impression for report in REPORTS])[:, columns(classes)]
    written = SCORER.flags(OUTPUTS)[:, columns(classes)]
    expected = f1_score(truth, written, average="macro", zero_division=np.nan)
    assert 0.2 < expected < 0.9
    assert score(REPORTS, OUTPUTS)[name] == pytest.approx(expected)


def test_the_harmonic_mean_is_of_the_scores_that_its_signature_names():
    found = score(REPORTS, OUTPUTS)
    members = SCORER.signatures()["harmonic_mean"].removeprefix("of:").split(",")
    assert members == ["rougeL", "bleu", "factual_f1", "chexbert_f1"]
    assert found["harmonic_mean"] == pytest.approx(4 / sum(1 / found[name] for name in members))


@pytest.mark.parametrize(
    ("findings", "reference", "output", "omitted", "unsupported"),
    [
        ("Pneumothorax. Rib fracture.", "Pneumothorax. Rib fracture.", "Pneumothorax.", 0.5, 0),
        ("Pneumothorax.", "Pneumothorax.", "No pneumothorax.", 1, None),
        ("Possible pneumonia.", "Pneumonia.", "Possible pneumonia.", 0, 0),
        ("Pneumothorax. Cardiomegaly.", "Pneumothorax.", "Pneumothorax.", 0, 0),
        ("Clear lungs.", "Pneumonia.", "Normal.", None, None),
        ("No pleural effusion.", "Normal.", "Pleural effusion.", None, 1),
        ("Lung consolidation.", "Normal.", "Lung opacity.", None, 0),
        ("Lung opacity.", "Lung opacity.", "Pneumonia.", 1, 1),
        ("Endotracheal tube.", "Endotracheal tube.", "Normal.", 1, None),
        ("Clear lungs.", "Normal.", "Endotracheal tube.", None, 1),
    ],
)
def test_omitted_and_unsupported_conditions(findings, reference, output, omitted, unsupported):
    background = "Suspected pleural effusion."
    found = score([Report("1", findings, background, reference)], [output])
    names = ("omitted_conditions", "unsupported_conditions")
    rates = [None if np.isnan(found[name]) else found[name] for name in names]
    assert rates == [omitted, unsupported]


def test_empty_outputs_score_zero():
    found = score(REPORTS, [""] * len(REPORTS))
    assert [found[name] for name in ("rouge1", "bleu", "harmonic_mean", "length_ratio")] == [0] * 4


def test_the_bootstrap_is_paired_and_has_the_standard_error_of_a_mean(monkeypatch):
    monkeypatch.setattr(bootstrap, "_DRAWS_AT_ONCE", 70_000)
    values = np.random.default_rng(1).random(200)
    systems = [{"reports": np.ones(200), "x": values + shift} for shift in (0, 1)]
    first, second = bootstrap.resample(systems, 2000)
    assert (first["reports"] == 200).all()
    assert second["x"] - first["x"] == pytest.approx(200)
    assert (first["x"] / 200).std() == pytest.approx(values.std() / 200**0.5, rel=0.06)
