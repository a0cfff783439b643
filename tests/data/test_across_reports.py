"""The checks that look across reports: pairing, twins and losses."""

import random
from contextlib import closing
from dataclasses import replace

import pytest

from radsum.data.intake import Intake
from radsum.data.sample.reports import sample_reports
from radsum.data.validation.losses import lost_reports
from radsum.data.validation.pairing import pairing_fault
from radsum.data.validation.twins import TwinFinder

REPORTS = sample_reports("narrative", 400, seed=1)
LINE = "No active disease is shown in the chest."


def in_files(*files):
    return [
        replace(report, file=f"week{week}", position=f"line {line}")
        for week, reports in enumerate(files, 1)
        for line, report in enumerate(reports, 1)
    ]


def pairing(*files):
    with closing(Intake(in_files(*files))) as intake:
        return pairing_fault(intake)


def twins(*files):
    with closing(Intake(in_files(*files))) as intake:
        return TwinFinder().fault(intake.facts)


def rotated(reports, rows):
    others = reports[rows:] + reports[:rows]
    return [replace(a, impression=b.impression) for a, b in zip(reports, others, strict=True)]


def renamed(reports):
    return [replace(r, id=f"x{r.id}", patient_id="", findings=r.findings.upper()) for r in reports]


SPOILED = {
    "1 row below": lambda week: rotated(week, 1),
    "2 rows above": lambda week: rotated(week, -2),
    "out of order": lambda week: rotated(week, 17),
    "overwritten": lambda week: [replace(r, impression=LINE) for r in week],
    "pasted": lambda week: [replace(r, findings=f"{r.findings} {r.impression}") for r in week],
}


@pytest.mark.parametrize("size", [60, 300])
@pytest.mark.parametrize("cause", SPOILED)
def test_a_spoiled_file_is_named_even_if_it_is_most_of_the_source(cause, size):
    fault = pairing(REPORTS[size:], SPOILED[cause](REPORTS[:size]))
    assert fault.startswith("from week2, line 1 to week2")
    assert cause in fault


def test_a_spoiled_stretch_is_found_in_one_long_file_and_among_files_of_one_report():
    spoiled = REPORTS[:300] + rotated(REPORTS[300:], 1)
    assert pairing(spoiled).startswith("from week1, line 301 to week1, line 400")
    assert pairing(*([report] for report in spoiled)).startswith("from week301, line 1 to week400")


def test_a_file_of_normal_studies_is_honest():
    normal = [report for report in REPORTS if report.impression == LINE]
    assert pairing(normal, [report for report in REPORTS if report.impression != LINE]) == ""


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("size", [20, 100])
def test_honest_files_raise_nothing(seed, size):
    reports = [replace(r, background="") for r in sample_reports("structured", 1000, seed)]
    random.Random(seed).shuffle(reports)
    files = [reports[start : start + size] for start in range(0, len(reports), size)]
    assert pairing(*files) == twins(*files) == ""


def test_an_export_under_new_ids_is_found_shuffled_or_repeated():
    again = renamed(random.Random(0).sample(REPORTS[100:160], 60))
    assert "at least 60 reports repeat" in twins(REPORTS, again)
    assert "from week1, line 401 on" in twins(
        REPORTS + again + renamed(again) + renamed(renamed(again))
    )
    assert twins(REPORTS, REPORTS[:60]) == ""  # Under the same ids it is only sent again.


@pytest.mark.parametrize(
    ("now", "window", "lost"),
    [
        (REPORTS[::-1], None, 0),
        (REPORTS[30:] + sample_reports("narrative", 50, seed=2), None, 30),
        (renamed(REPORTS), None, 0),
        ([replace(r, has_id=False) for r in REPORTS[10:]], None, 10),
        ([replace(r, impression="Amended.") for r in REPORTS], None, 0),
        ([replace(r, impression="") for r in REPORTS[:20]] + REPORTS[20:], None, 20),
        ([replace(r, status="cancelled") for r in REPORTS[:20]] + REPORTS[20:], None, 0),
        (REPORTS[100:], 30, 0),
        (REPORTS[120:], 30, 20),
    ],
)
def test_what_counts_as_lost(now, window, lost):
    old = {report.id for report in REPORTS[:100]}

    def dated(reports):
        return [replace(r, date="2024-01-01" if r.id in old else "2024-06-01") for r in reports]

    with closing(Intake(dated(now))) as intake:
        assert lost_reports(dated(REPORTS), [intake], window) == lost
