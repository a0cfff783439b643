import json
from dataclasses import replace

import pytest
from sites import MARKER, marked_reports, write_reports

from radsum.data.dataset import Dataset, SourceSplits, Split
from radsum.data.settings import RetrainSettings
from radsum.monitoring.drift import Drift, Shift, SourceDrift
from radsum.monitoring.retraining import retrain_decision
from radsum.steps.prepare import base_source


def sized(**counts):
    splits = {name: Split(digest="", count=count) for name, count in counts.items()}
    return {name: SourceSplits(train=s, validation=s, test=s) for name, s in splits.items()}


def test_the_base_source_is_the_largest_and_then_stays():
    earlier = Dataset(sources=sized(a=9, b=5), base_source="a")
    assert base_source(sized(a=9, b=50), None) == "b"
    assert base_source(sized(a=9, b=50), earlier) == "a"
    assert base_source(sized(b=5, c=7), earlier) == "c"


@pytest.mark.parametrize(
    ("settings", "new", "drifted", "expected"),
    [
        ({}, 0, False, True),
        ({"on_drift": True}, 900, False, False),
        ({"on_drift": True, "on_new_reports": 100}, 40, True, True),
        ({"on_new_reports": 100}, 99, True, False),
        ({"on_drift": True, "on_new_reports": 100}, 100, False, True),
    ],
)
def test_retraining_waits_for_its_conditions(settings, new, drifted, expected):
    shift = Shift(name="Edema", before=0, now=1, p_value=0, drifted=drifted)
    source = SourceDrift(
        source="a", compared_with="a", reports=new, shifts=[shift], length_bins=(), length_shares={}
    )
    drift = Drift(champion=1, labeler="rules", new_reports=new, sources=[source])
    assert retrain_decision(RetrainSettings(**settings), drift)[0] is expected
    assert retrain_decision(RetrainSettings(**settings), None)[0]


def test_check_finds_drift_from_the_champion_and_shows_no_text(trained, tmp_path):
    later = [
        replace(report, findings=report.findings.replace("s ", f"{MARKER} ") * 2)
        for report in marked_reports("narrative", 60, seed=5)
    ]
    later[0] = replace(later[0], impression="")
    path, plot = write_reports(tmp_path / "later.jsonl", later), tmp_path / "drift.html"
    result = trained.radsum("data", "check", str(path), "--json", "--plot", str(plot))
    checked = json.loads(result.stdout)
    [problem] = checked["quality"]["inputs"][0]["problems"]
    assert (problem["reason"], problem["places"]) == ("no impression", [f"{path}, line 1"])
    [source] = checked["drift"]["sources"]
    assert (source["compared_with"], checked["drift"]["new_reports"]) == ("narrative", 59)
    drifted = {shift["name"] for shift in source["shifts"] if shift["drifted"]}
    assert drifted >= {"words in the findings", "unseen words"}
    assert MARKER not in result.stdout + result.stderr + plot.read_text()
