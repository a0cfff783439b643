"""`radsum feedback` on constructed sets, whose rates are known."""

import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest
from recording import record
from registry_kit import FULL_SIZE, MARKER, pipeline, radsum
from sites import RADSUM, write_reports

from radsum.data.sample.reports import sample_reports
from radsum.monitoring.feedback.control import alarms
from radsum.monitoring.feedback.edits import edit_of, wilson
from radsum.monitoring.feedback.falls import Acceptance
from radsum.report import Report

DRAFT = "Small left pleural effusion."
SIGNED = (  # Of ten drafts: 6 unchanged, 1 reworded, 2 with a finding added, 1 with it removed.
    *[DRAFT] * 5,
    "1. small left  pleural effusion",
    "Zqxword left pleural effusion.",
    *[f"{DRAFT} New right apical pneumothorax."] * 2,
    "No pleural effusion.",
)


def signed(count, start=0, impressions=SIGNED, **fields):
    return [
        Report(
            f"{MARKER}{n}",
            f"There is fluid. {MARKER}.",
            impression=impressions[n % len(impressions)],
            patient_id=f"{MARKER}p{n}",
            **fields,
        )
        for n in range(start, start + count)
    ]


def feedback(tmp_path, reports, *options):
    done = radsum("feedback", write_reports(tmp_path / "signed.jsonl", reports), *options)
    assert done.exit_code == 0, done.exception
    assert MARKER not in done.output.lower()
    assert "zqxword" not in done.output.lower()
    return json.loads(done.stdout) if "--json" in options else done.stdout


@pytest.mark.parametrize(
    ("draft", "final", "distance", "added", "removed"),
    [
        ("A b. C d.", "1. a b\n2) C  d", 0, (), ()),
        ("Nodule of 1.5 cm.", "Nodule of 15 cm.", 0.25, (), ()),
        ("Pneumothorax (+).", "Pneumothorax (-).", 0.5, None, None),
        ("Left pneumothorax.", "Right pneumothorax.", 0.5, ("pneumothorax",), ("pneumothorax",)),
        ("No pneumothorax.", "Pneumothorax.", 0.5, ("pneumothorax",), ()),
        ("Normal.", "Zqxitis.", 1, ("other",), ()),
    ],
)
def test_what_counts_as_an_edit(draft, final, distance, added, removed):
    edit = edit_of(draft, final)
    assert edit.distance == distance
    assert added is None or (edit.added, edit.removed) == (added, removed)


def test_the_known_rates_of_a_constructed_set(embedded, tmp_path):
    pipeline("one")
    first = signed(100, date="2026-03-02", modality="CT", radiologist="<b>Dr A</b>")
    second = signed(50, 100, SIGNED[6:7], date="2026-03-09", modality=MARKER, radiologist="Dr B")
    control, undrafted, excluded = signed(20, 200), signed(7, 300), signed(1, 400)
    record(embedded, [(each, DRAFT) for each in first + excluded])
    record(embedded, [(each, DRAFT) for each in second], 2)
    record(embedded, [(each, DRAFT) for each in control], 2, control=True)
    record(embedded, [(each, each.impression) for each in control + second], 3, shadow=True)
    assert radsum("exclude", "--report", excluded[0].id).exit_code == 0
    early = replace(first[0], impression="Not yet signed.", status="preliminary")
    reports = [early, *first, *second, *control, *undrafted, replace(excluded[0], draft=DRAFT)]

    found = feedback(tmp_path, reports, "--json", "--html", tmp_path / "page.html")
    assert (found["signed"], found["overall"]["reports"]) == (177, 150)
    assert found["overall"]["accepted"]["value"] == 0.4
    one = found["by"]["version"]["1"]
    assert one["accepted"] == pytest.approx({"value": 0.6, "low": 0.502, "high": 0.691}, abs=1e-3)
    assert one["edit_distance"]["value"] == pytest.approx((1 / 4 + 2 * 4 / 8 + 2 / 4) / 10)
    assert (one["added"]["value"], one["removed"]["value"]) == (0.2, 0.1)
    assert found["findings"]["pneumothorax"] == {"added": 20, "removed": 0}
    assert {name: list(groups) for name, groups in found["by"].items()} == {
        "version": ["1", "2"],
        "source": ["chest"],
        "modality": ["CT", "other"],
        "radiologist": ["<b>Dr A</b>", "Dr B"],
        "week": ["2026-W10", "2026-W11"],
    }
    assert found["by"]["week"]["2026-W10"] == found["by"]["modality"]["CT"] == one
    (shadow,) = found["shadows"]
    assert shadow["champion_scores"] == found["control"]
    assert (found["control"]["reports"], shadow["challenger_scores"]["accepted"]["value"]) == (
        20,
        1,
    )
    assert shadow["distance_change"]["high"] < 0
    (fall,) = found["falls"]
    assert "from 60% of 100 drafts with version 1 to 0% of 50 with version 2" in fall["text"]

    page, table = (tmp_path / "page.html").read_text(), feedback(tmp_path, reports)
    assert MARKER not in page.lower()
    assert "&lt;b&gt;Dr A" in page
    assert all(fall["text"] in each and "Version 3 is closer" in each for each in (page, table))


def test_an_exports_own_draft_column_needs_no_record(embedded, tmp_path):
    reports = signed(10, draft=DRAFT, drafted_by="radsum 4")
    reports += signed(10, 10, draft=DRAFT, drafted_by=MARKER)
    by_version = feedback(tmp_path, reports, "--json")["by"]["version"]
    assert {name: each["accepted"]["value"] for name, each in by_version.items()} == {
        "4": 0.6,
        "unknown": 0.6,
    }
    undrafted = radsum("feedback", write_reports(tmp_path / "none.jsonl", signed(3)))
    assert "none of its 3 signed reports has a draft" in str(undrafted.exception)


def test_chance_and_a_new_site_are_no_fall_but_a_bad_week_is():
    rng, steady = random.Random(0), Acceptance()
    for source in map(str, range(30)):
        for day in range(1, 36):
            for _ in range(5):
                steady.add(source, day, 1 + (day > 28), accepted=rng.random() < 0.7)
    for _ in range(500):
        steady.add("new", 35, 2, accepted=False)
    assert list(steady.falls()) == []
    for day in range(36, 43):
        for _ in range(10):
            steady.add("new", day, 2, accepted=True)
            steady.add("0", day, 0, accepted=False)
    assert [(each.source, each.after_promotion) for each in steady.falls()] == [("0", False)]


def test_only_the_period_in_which_the_control_group_saw_its_drafts_raises_an_alarm():
    rng = random.Random(0)

    def steps(count, rate):
        return [0.98 if rng.random() < rate else -1.25 for _ in range(count)]  # 30% against 80%.

    assert sum(bool(list(alarms(steps(1000, 0.3)))) for _ in range(50)) <= 2
    (period,) = alarms(steps(300, 0.3) + steps(100, 0.8) + steps(300, 0.3))
    assert (period.start, period.stop) == pytest.approx((300, 400), abs=15)


def test_an_interval_stays_between_none_and_all():
    assert (wilson(0, 5).low, wilson(5, 5).high) == pytest.approx((0, 1))


@pytest.mark.skipif(not FULL_SIZE, reason="100,000 reports: set RADSUM_TEST_FULL_SIZE=1")
def test_a_hundred_thousand_reports_take_under_a_minute_and_a_gigabyte(embedded, tmp_path):
    reports = sample_reports("narrative", 100_000)
    # Half are edited, and no edited sentence is like another, which spares the reader nothing.
    drafts = [
        (
            each,
            each.impression.replace(".", f" as on study {number}.")
            if number % 2
            else each.impression,
        )
        for number, each in enumerate(reports)
    ]
    record(embedded, drafts)
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    command = [RADSUM, "feedback", write_reports(tmp_path / "all.jsonl", reports), "--json"]
    result, used = subprocess.check_output([sys.executable, "-c", measure, *command]).splitlines()
    seconds, kilobytes = map(float, used.split())
    print(f"{seconds:.0f} CPU seconds, {kilobytes / 1024:.0f} MiB")
    assert json.loads(result)["overall"]["accepted"]["value"] == 0.5
    assert seconds < 60
    assert kilobytes < 1e6
