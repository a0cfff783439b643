"""Choosing among candidates, with the style of two authors who word a normal study differently."""

from dataclasses import replace

import numpy as np
import pytest
from drafter import study

from radsum.inference.clinical.observations import OBSERVATIONS
from radsum.inference.ranking.rank import best, by_expectation, by_far
from radsum.inference.ranking.style import Style
from radsum.inference.write import Impression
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
def style(style_file):
    return Style.load(style_file)


def ranked(style, report, beams):
    return by_expectation(beams, study(report)[1].compose, report, style, stock=True)


@pytest.mark.parametrize("report", [TERSE, WORDY], ids=["terse", "wordy"])
@pytest.mark.parametrize("beams", [BEAMS, BEAMS[:1]], ids=["among the beams", "not among them"])
def test_the_authors_own_wording_wins(style, report, beams):
    chosen = best(ranked(style, report, beams))
    assert chosen.text(list_numbers=True) == report.impression
    assert chosen.text(list_numbers=False) == report.impression.removeprefix("1. ")


def test_no_stock_wording_hides_a_finding(style):
    report = replace(TERSE, findings="Lungs clear. Heart size normal. Large left pneumothorax.")
    for candidate in ranked(style, report, BEAMS):
        assert candidate.text(list_numbers=False) == "Large left pneumothorax."


@pytest.mark.parametrize("report", [TERSE, WORDY], ids=["terse", "wordy"])
def test_a_templated_normal_report_is_sure_without_beams(style, report):
    chosen = best(ranked(style, report, []))
    assert (chosen.text(list_numbers=True), chosen.score > 0.5) == (report.impression, True)


def test_a_normal_study_can_be_called_so_by_its_modality_and_body_part(style):
    report = Report("", "The liver is normal. No ascites.", modality="US", body_part="Abdomen")
    bare = replace(style, wordings=[])
    texts = {each.text(list_numbers=False) for each in ranked(bare, report, [("Normal CT.", 0)])}
    assert "Normal ultrasound of the abdomen." in texts
    assert not any("CT" in text for text in texts)


def test_far_takes_the_first_beam_that_matches_the_prediction():
    beams = [*BEAMS, ("Left pleural effusion.", -4.0), ("Small pleural effusion.", -5.0)]
    predicted = [name == "Pleural Effusion" for name in OBSERVATIONS]
    chosen = best(by_far(beams, Impression.unverified, predicted))
    assert chosen.text(list_numbers=True) == "Left pleural effusion."


def test_the_style_keeps_nothing_of_one_patient(style_file):
    with np.load(style_file) as stored:
        text = " ".join(" ".join(stored[name]) for name in ("cues", "terms", "wordings")).lower()
    assert "lungs clear" in text
    assert "zanzibar" not in text
    assert "quixote" not in text


def test_a_source_too_small_to_share_a_term_still_gets_an_impression(tmp_path):
    Style.learn([PRIVATE]).save(tmp_path / "style.npz")
    style = Style.load(tmp_path / "style.npz")
    assert best(ranked(style, TERSE, BEAMS)).text(list_numbers=False)
