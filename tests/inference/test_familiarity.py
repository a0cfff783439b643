from dataclasses import replace

from radsum.data.sample.reports import sample_reports
from radsum.inference.familiarity import Familiarity, known_share

REPORTS = sample_reports("narrative", 200, 0)


def test_foreign_text_is_below_the_floor_and_new_reports_are_not():
    learned = Familiarity.learn(REPORTS)
    known = set(learned.terms)
    foreign = "Axial MR image of the left knee shows a torn meniscus with a small effusion."
    assert known_share(foreign, known) < learned.floor
    for report in sample_reports("narrative", 100, 1):
        assert known_share(report.findings, known) >= learned.floor


def test_a_word_is_kept_only_when_five_patients_share_it():
    def marked(word, patients):
        return [replace(REPORTS[0], findings=word, patient_id=f"p{n % patients}") for n in range(9)]

    terms = Familiarity.learn([*REPORTS, *marked("splenic", 4), *marked("hepatic", 5)]).terms
    assert "hepatic" in terms
    assert "splenic" not in terms
