"""Choosing among candidates, with the style of two authors who word a normal study differently."""

from dataclasses import replace

import numpy as np
import pytest

from radsum.inference.check.checker import Checker
from radsum.inference.check.profile import Profile
from radsum.inference.clinical.observations import OBSERVATIONS
from radsum.inference.drafts import Drafter, best
from radsum.inference.ranking.style import Style
from radsum.report import Report

TERSE = Report("", "Lungs clear. Heart size normal.", impression="1. No active disease.")
WORDY = Report(
    "",
    "Both lungs are well expanded and clear. The heart is not enlarged.",
    impression="No acute cardiopulmonary process.",
)
PRIVATE = Report("private", "Lungs clear. Zanzibar.", impression="Called Quixote with the result.")
REPORTS = [replace(r, id=f"{n}{r.impression}") for r in (TERSE, WORDY) for n in range(8)]
BEAMS = [("No acute abnormality.", -1.0), (WORDY.impression, -2.0), (TERSE.impression, -2.5)]


@pytest.fixture(scope="module")
def style_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("style") / "style.npz"
    same_patient = [replace(PRIVATE, id=str(n), patient_id="one") for n in range(9)]
    Style.learn([*REPORTS, *same_patient]).save(path)
    return path


@pytest.fixture(scope="module")
def drafter(style_file):
    return Drafter(Style.load(style_file), Checker(Profile()))


@pytest.mark.parametrize("report", [TERSE, WORDY], ids=["terse", "wordy"])
@pytest.mark.parametrize("beams", [BEAMS, BEAMS[:1]], ids=["among the beams", "not among them"])
def test_the_authors_own_wording_wins(drafter, report, beams):
    chosen = best(drafter.by_expectation(report, beams, check=True))
    assert chosen.text(list_numbers=True) == report.impression
    assert chosen.text(list_numbers=False) == report.impression.removeprefix("1. ")


def test_no_stock_wording_hides_a_finding(drafter):
    report = replace(TERSE, findings="Lungs clear. Heart size normal. Large left pneumothorax.")
    for draft in drafter.by_expectation(report, BEAMS, check=True):
        assert draft.text(list_numbers=False) == "Large left pneumothorax."


@pytest.mark.parametrize("report", [TERSE, WORDY], ids=["terse", "wordy"])
def test_only_a_sure_and_normal_report_needs_no_beams(drafter, report):
    assert best(drafter.by_stock(report, 0.5)).text(list_numbers=True) == report.impression
    assert not drafter.by_stock(report, 1.5)
    assert not drafter.by_stock(replace(report, findings=f"{report.findings} Left mass."), 0.001)


def test_far_takes_the_first_beam_that_matches_the_prediction(drafter):
    report = Report("", "Small left pleural effusion.")
    beams = [*BEAMS, ("Left pleural effusion.", -4.0), ("Small pleural effusion.", -5.0)]
    predicted = [name == "Pleural Effusion" for name in OBSERVATIONS]
    chosen = best(drafter.by_far(report, beams, predicted, check=False))
    assert chosen.text(list_numbers=True) == "Left pleural effusion."


def test_the_style_keeps_nothing_of_one_patient(style_file):
    with np.load(style_file) as stored:
        text = " ".join(" ".join(stored[name]) for name in ("cues", "terms", "wordings")).lower()
    assert "lungs clear" in text
    assert "zanzibar" not in text
    assert "quixote" not in text


def test_a_source_too_small_to_share_a_term_still_gets_an_impression(tmp_path):
    Style.learn([PRIVATE]).save(tmp_path / "style.npz")
    drafter = Drafter(Style.load(tmp_path / "style.npz"), Checker(Profile()))
    assert best(drafter.by_expectation(TERSE, BEAMS, check=True)).text(list_numbers=False)
