from dataclasses import replace

import pytest

from radsum.data.sample.reports import sample_reports
from radsum.inference.clinical.labeler import RuleLabeler
from radsum.monitoring import drift

REFERENCES = {
    style: drift.Reference(sample_reports(style, 300, 1), sample_reports(style, 60, 2))
    for style in ("structured", "narrative")
}
NEW = sample_reports("narrative", 120, 3)


def route(reports):
    return ["unknown" if "Foreign" in report.background else "narrative" for report in reports]


def measure(reports, source="narrative"):
    return drift.source_drift(source, reports, REFERENCES, RuleLabeler(), route)


@pytest.mark.parametrize("seed", range(3, 7))
def test_more_of_the_same_is_no_drift(seed):
    result = measure(sample_reports("narrative", 120, seed), "unnamed")
    assert (result.compared_with, result.drifted) == ("narrative", [])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda r: {"findings": f"{r.findings} {r.findings}"}, drift.LENGTH),
        (lambda r: {"findings": r.findings.replace("s ", "zqx ")}, drift.VOCABULARY),
        (lambda r: {"background": "Foreign."}, drift.UNKNOWN),
        (lambda r: {"findings": f"{r.findings} Pneumothorax."}, "Pneumothorax"),
        (lambda r: {"impression": f"{r.impression} " * 3}, drift.IMPRESSION_LENGTH),
        (lambda r: {"impression": "Zqx normal."}, "unseen words in the impression"),
        (lambda r: {"impression": "No active disease."}, "impressions that state a finding"),
        (
            lambda r: {"impression": NEW[NEW.index(r) - 1].impression},
            "impressions with an undescribed finding",
        ),
    ],
)
def test_each_kind_of_change_is_found(change, expected):
    changed = [replace(report, **change(report)) for report in NEW]
    assert expected in measure(changed).drifted
    assert measure(changed[: drift.LEAST_REPORTS - 1]).drifted == []


def test_the_page_plots_and_holds_no_word_of_a_report():
    result = measure([replace(r, findings=r.findings.replace("s ", "zqx ")) for r in NEW], "<b>")
    page = drift.drift_page(
        drift.Drift(champion=1, labeler="rules", new_reports=9, sources=[result])
    )
    assert page.count("<svg") == 2
    assert "<h2>&lt;b&gt;</h2>" in page
    assert "zqx" not in page
    assert "http" not in page


def test_a_sample_reaches_the_whole_stream():
    taken = drift.sample(range(10_000), 500)
    assert len(set(taken)) == 500
    assert 200 < sum(number >= 5000 for number in taken) < 300
