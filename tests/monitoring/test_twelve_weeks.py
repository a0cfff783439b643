"""Life after go-live, on tiny models that really learn, and with the default gate."""

import json
from dataclasses import replace
from datetime import date, timedelta

import pytest
from registry_kit import FULL_SIZE, radsum
from scripted import load_in_this_process
from weekly import Hospital

import radsum as api
from radsum.data.sample.reports import sample_reports
from radsum.evaluation.findings.matching import changed_findings
from radsum.evaluation.metrics.rouge import rouge
from radsum.registry.models import champion, fetch
from radsum.registry.store import Store
from radsum.runs.run import finish_run
from radsum.steps.prepare import prepare

OLD_STYLE, NEW_STYLE = "Negative for acute intrathoracic process.", "Normal chest."
SETTINGS = {
    "data__test_share": 0.3,
    "data__control_share": 0.8,
    "data__recent_days": 21,
    "reader__sentences_per_source": 0,
}


class LiveHospital(Hospital):
    """Unless it exports its drafts, a run knows of them only from the record."""

    restyled = False
    withholds = True
    exports_drafts = False
    least_likeness = 0.6  # To the radiologist's own words, in ROUGE-L.

    def live(self, week, style, count, *, drafted=True):
        day = str(date(2026, 1, 5) + timedelta(weeks=week - 1))
        reports = [
            replace(each, date=day, impression=self.own_words(each.impression))
            for each in sample_reports(style, count, seed=week)
        ]
        if drafted:
            rows = api.summarize([replace(each, impression="") for each in reports], record=True)
            reports = [self.signed(*pair) for pair in zip(reports, rows, strict=True)]
        self.export(style, week, reports)

    def own_words(self, impression):
        return impression.replace(OLD_STYLE, NEW_STYLE) if self.restyled else impression

    def signed(self, report, row):
        """The radiologist accepts a draft with the right findings in the house style."""
        if "error" in row or (row["control"] and self.withholds):
            return report
        draft = row["impression"]
        is_right = not any(changed_findings(draft, report.impression))
        in_style = (NEW_STYLE in draft) == (NEW_STYLE in report.impression)
        in_style &= rouge(report.impression, draft)[-1] >= self.least_likeness
        report = replace(report, draft=draft * self.exports_drafts)
        return replace(report, impression=draft) if is_right and in_style else report

    def train(self, week, *sources):
        """From scratch a tiny model often stalls, so the champion's acts as a pretrained one."""
        settings = dict(SETTINGS)
        if self.restyled:  # As docs/go-live.md advises. It keeps the new site's first week.
            settings["data__window_days"] = 7 * (week - 4)
        if learned := champion(store := Store.open(), "radsum-summarizer-structured"):
            settings["summarizer__base_model"] = str(fetch(store, learned))
            settings |= {"summarizer__epochs": 7, "summarizer__further_epochs": 6}
        return self.retrain(*sources, **settings)

    def held_out(self, *sources):
        dataset = prepare(run := self.start(*sources, **SETTINGS))
        finish_run(run, None)
        return {name: splits.test.count for name, splits in dataset.sources.items()}

    def feedback(self, style):
        return json.loads(radsum("feedback", self.folder / style, "--json").stdout)


@pytest.fixture
def hospital(embedded, tiny_config, tmp_path, monkeypatch):
    load_in_this_process(monkeypatch)
    return LiveHospital(tmp_path, tiny_config)


def test_a_first_champion_drafts_and_an_ignored_control_group_stops_the_next(hospital):
    hospital.live(1, "structured", 300, drafted=False)
    first = hospital.train(1, "structured")
    hospital.withholds, hospital.least_likeness = False, 0
    hospital.live(2, "structured", 200)
    second = hospital.train(2, "structured")
    assert (second.decision, second.champion) == ("challenger", first.candidate), second.reason
    assert "the control group is being ignored" in second.reason
    found = json.loads(radsum("compare", "--json").stdout)
    assert (found["first"], found["second"]) == (1, 2)


@pytest.mark.skipif(not FULL_SIZE, reason="five trainings: set RADSUM_TEST_FULL_SIZE=1")
def test_twelve_weeks(hospital):
    sizes = {}
    for week in range(1, 13):
        hospital.restyled = week >= 7
        hospital.live(week, "structured", 240 if week == 1 else 80, drafted=week >= 3)
        sources = ["structured"]
        if week >= 5:  # It has no archive, and is drafted from its first day.
            hospital.live(week, "narrative", 240 if week == 5 else 30)
            sources.append("narrative")
        if week == 7:
            assert hospital.feedback("structured")["falls"]
        before, sizes = sizes, hospital.held_out(*sources)
        assert all(size > before.get(name, 0) for name, size in sizes.items())
        if week in (1, 4, 6, 10):
            outcome = hospital.train(week, *sources)
            print(week, sizes, outcome.decision, outcome.verdict.failures, outcome.verdict.notes)
            assert outcome.decision == "promoted"
            assert ("narrative" in api.load().bundle.sources) == (week > 5)

    by_week = hospital.feedback("structured")["by"]["week"]
    accepted = dict(enumerate((each["accepted"] for each in by_week.values()), 3))
    print({week: round(each["value"], 2) for week, each in accepted.items()})
    assert accepted[7]["high"] < min(accepted[6]["low"], accepted[12]["low"])
    normal = [r for r in sample_reports("structured", 40, seed=99) if r.impression == OLD_STYLE]
    drafts = [row["impression"] for row in api.summarize(normal)]
    assert drafts.count(NEW_STYLE) > 0.8 * len(drafts)

    hospital.withholds, hospital.exports_drafts = False, True
    hospital.live(13, "structured", 80)
    stopped = hospital.train(13, *sources)
    print(stopped.decision, stopped.reason)
    assert stopped.champion == outcome.champion
    assert "the control group is being ignored" in stopped.verdict.stale
