import json
import logging
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from report_files import REPORTS, json_lines, oru, write

from radsum.data import intake, splits
from radsum.data.corpus import HeldOut, corpus_documents
from radsum.data.dataset import load_split, report_fields
from radsum.data.intake import PARTS, Intake
from radsum.data.locations import list_files
from radsum.data.preflight import check_paths, input_paths
from radsum.data.readers import read_reports
from radsum.data.sample.reports import SAMPLE_SIZES, sample_reports, sample_sources
from radsum.data.settings import DataSettings
from radsum.data.snapshot import take_snapshot
from radsum.data.validation import expectations
from radsum.errors import InputError
from radsum.report import Report
from radsum.storage.workspace import FolderWorkspace

MANY = sample_reports("narrative", 150)


def part_of(report):
    return splits.hashed_part(report, DataSettings(), with_test=True)


TRAIN, VALIDATION, TEST = ([r for r in MANY if part_of(r) == part] for part in PARTS)


class Site:
    def __init__(self, folder):
        self.folder, self.workspace = folder, FolderWorkspace(folder / "workspace")

    def file(self, name, reports):
        return write(self.folder / name, json_lines(map(report_fields, reports)))

    def prepare(self, sources, tests=(), store=True, excluded=lambda report: False, **options):
        def paths(inputs, kind):
            return {
                name: given if isinstance(given, str) else self.file(f"{name}-{kind}.jsonl", given)
                for name, given in dict(inputs).items()
            }

        data = DataSettings(sources=paths(sources, "all"), tests=paths(tests, "test"), **options)
        files = {path: list_files(path) for path in input_paths(data)}
        with take_snapshot(data, files, excluded) as snapshot:
            self.quality, self.held_out = snapshot.quality, HeldOut(snapshot.held_out(), data)
            return snapshot.store(self.workspace, self.folder) if store else None

    def load(self, split):
        return list(load_split(self.workspace, split))

    def corpus(self, path):
        read = DataSettings().read
        return list(
            corpus_documents(list_files(path), read, self.held_out, lambda r: False, Counter())
        )


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def test_the_bundled_sample_is_the_generators_and_passes_whole(site):
    for style, path in sample_sources().items():
        assert list(read_reports(path)) == sample_reports(style, SAMPLE_SIZES[style])
    for source in site.prepare(sample_sources()).values():
        assert source.set_aside == {}
        assert source.test.count >= 20


def test_adding_data_moves_no_report(site):
    before = site.prepare({"a": MANY[:100]})["a"]
    after = site.prepare({"a": MANY[::-1], "b": sample_reports("structured", 80)})["a"]
    for part in PARTS:
        assert set(site.load(getattr(before, part))) <= set(site.load(getattr(after, part)))
    assert site.prepare({"a": MANY[:100]})["a"] == before


def test_the_split_hash_is_pinned():
    parts = [part_of(Report(str(number), "")) for number in range(20_000)]
    assert "".join(part[1] for part in parts[:20]) == "rearrrrrraarrrrraerr"
    assert 1850 < parts.count("validation") < 2150
    assert 1850 < parts.count("test") < 2150


_ROW = st.tuples(st.integers(0, 12), st.sampled_from(["", *"abcdefghijklmnop"]), st.integers(0, 2))


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.lists(_ROW, max_size=12), min_size=3, max_size=3))
def test_no_patient_or_report_is_kept_in_two_splits(inputs):
    shares = DataSettings(validation_share=0.3, test_share=0.3)
    intakes, homes = [], {}
    for place, rows in enumerate(inputs):
        reports = [Report(str(n), f"text {text}", patient_id=patient) for n, patient, text in rows]
        intakes.append(Intake(reports))
        for report, fact in zip(reports, intakes[-1].facts, strict=True):
            hashed = splits.hashed_part(report, shares, with_test=place == 2)
            fact.part = "test" if place == 1 else hashed
    splits.keep_apart({"a": intakes[:2], "b": intakes[2:]})
    for source, each in zip("aab", intakes, strict=True):
        for fact, report in zip(each.kept(), each.kept_reports(), strict=True):
            for key in filter(
                None, (report.patient_id, (source, report.id), (report.id, report.findings))
            ):
                assert homes.setdefault(key, fact.part) == fact.part
        each.close()


def test_a_test_set_keeps_its_patients_and_reports_out_of_every_source(site):
    by_patient, by_id, twin = TRAIN[0], TRAIN[20], TRAIN[40]
    test = [
        replace(by_patient, id="new"),
        replace(by_id, patient_id="", findings=f"{by_id.findings} Reworded."),
        replace(twin, id="twin", patient_id="someone else"),
    ]
    other = [*sample_reports("structured", 80), replace(by_patient, id="elsewhere")]
    sources = site.prepare({"a": MANY, "b": other}, {"a": test})
    assert site.load(sources["a"].test) == test
    trained = site.load(sources["a"].train) + site.load(sources["b"].train)
    assert by_patient.patient_id not in {report.patient_id for report in trained}
    assert by_id not in trained
    assert twin in trained
    assert set(TEST) <= set(trained)
    assert sources["b"].set_aside == {"patient or report is in a test set": 1}


def test_faults_are_set_aside_by_reason_with_no_text_in_the_result(site, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    good = Report("", "Secret lungs are clear. Heart size is normal. " * 2, "", "Secret is well.")
    faults = {
        expectations.NO_FINDINGS: [{"findings": ""}, {"findings": "XXXX."}],
        expectations.NO_IMPRESSION: [{"impression": " "}],
        expectations.SWAPPED: [{"findings": good.impression, "impression": good.findings}],
        expectations.LEAKED: [
            {"findings": good.findings + "Clear.", "impression": good.findings},
        ],
    }
    bad = [replace(good, **change) for changes in faults.values() for change in changes]
    honest = [
        replace(good, findings=f"{good.impression} {good.findings}"),
        replace(good, findings=good.findings + good.impression),
        replace(good, findings="There is a small effusion.", impression="Small effusion."),
        replace(good, background="Comparison: 20240131, 2024-01-31 at 1405. 120 x 100 x 1000 mm."),
    ]
    added = [replace(report, id=f"secret{n}") for n, report in enumerate(bad + honest)]
    source = site.prepare({"a": [*added, *MANY, replace(MANY[0], findings="Secret. " * 9)]})["a"]
    counts = {reason: len(changes) for reason, changes in faults.items()}
    assert source.set_aside == counts | {intake.REPEATED: 1}
    places = {problem.reason: problem.places for problem in site.quality.inputs[0].problems}
    assert places[expectations.NO_IMPRESSION] == (f"{site.folder}/a-all.jsonl, line 3",)
    assert not site.quality.stops
    shown = site.quality.model_dump_json() + caplog.text + "".join(capfd.readouterr())
    assert "secret" not in shown.lower()


def test_too_many_faults_stop_the_run(site):
    swapped = [replace(r, findings=r.impression, impression=r.findings) for r in MANY]
    site.prepare({"a": swapped}, store=False)
    assert "look swapped" in site.quality.stops[0]
    site.prepare({"a": [replace(r, impression="") for r in MANY * 3]}, store=False)
    assert "150 of 150 reports lack a section" in site.quality.stops[0]


def test_an_archive_in_which_many_reports_lack_a_section_is_usable(site):
    lacking = [replace(r, findings="") for r in MANY[:50]]
    lacking += [replace(r, impression="") for r in MANY[50:90]]
    site.prepare({"a": lacking + MANY[90:]}, store=False)
    assert (site.quality.stops, site.quality.inputs[0].unusable_share) == ([], 0)


def test_files_that_hold_no_reports_are_named(site):
    site.file("in/week1.jsonl", MANY)
    write(site.folder / "in/week2.csv", "id,findings,impression\n")
    write(site.folder / "in/week3.jsonl", "")
    site.prepare({"a": str(site.folder / "in")}, store=False)
    (problem,) = site.quality.inputs[0].problems
    assert [place.rpartition(" ")[2] for place in problem.places] == [
        "(week2.csv)",
        "(week3.jsonl)",
    ]


def test_a_supplied_test_set_loses_only_what_cannot_be_scored(site):
    test = sample_reports("structured", 20)
    test[0] = replace(test[0], impression=test[0].findings)
    test[1] = replace(test[1], impression="")
    assert site.prepare({"a": MANY}, {"a": test})["a"].test.count == 19
    problems = {each.reason: each.action for each in site.quality.inputs[1].problems}
    assert problems == {expectations.LEAKED: "kept", expectations.NO_IMPRESSION: "left out"}


def test_a_team_extends_the_suite(site):
    def suite(*listed):
        return write(site.folder / "suite.yaml", yaml.safe_dump({"expectations": listed}))

    def expect(name, column, severity="critical", **kwargs):
        kwargs["column"] = column
        return {"type": f"expect_column_{name}", "kwargs": kwargs, "severity": severity}

    path = suite(
        expect("values_to_not_match_regex", "findings", regex="rotated") | {"description": "askew"},
        expect("value_lengths_to_be_between", "impression", "warning", max_value=60),
        expect("most_common_value_to_be_in_set", "impression", value_set=["x"]),
    )
    source = site.prepare({"a": MANY}, expectations=path, max_unusable_share=0.5)["a"]
    assert source.set_aside == {"askew": sum("rotated" in report.findings for report in MANY)}
    assert "kept" in {problem.action for problem in site.quality.inputs[0].problems}
    assert "most_common_value" in site.quality.stops[0]
    assert "active disease" not in site.quality.model_dump_json()

    with pytest.raises(InputError, match="expectation 1: its column must be one of"):
        site.prepare({"a": MANY}, expectations=suite(expect("values_to_not_be_null", "finding")))
    with pytest.raises(InputError, match="can't be evaluated"):
        site.prepare(
            {"a": MANY}, expectations=suite(expect("mean_to_be_between", "id", max_value=1))
        )


def test_a_correction_replaces_and_a_preliminary_report_is_skipped(site):
    corrected, cancelled, resent, drafted_again, by_number = TRAIN[:5]
    mended = replace(corrected, impression="Mended.", status="corrected")
    site.file("in/week9.jsonl", [mended, *MANY, replace(by_number, revision="10", id="n")])
    week10 = [
        replace(cancelled, status="cancelled"),
        replace(resent, impression="Sent again."),
        replace(drafted_again, impression="Draft.", status="preliminary"),
        replace(by_number, impression="Older.", revision="9", id="n"),
    ]
    site.file("in/week10.jsonl", week10)
    source = site.prepare({"a": str(site.folder / "in")})["a"]
    kept = {report.id: report.impression for report in site.load(source.train)}
    assert kept[corrected.id] == "Mended."
    assert cancelled.id not in kept
    assert kept[resent.id] == "Sent again."
    assert kept[drafted_again.id] == drafted_again.impression
    assert kept["n"] == by_number.impression
    assert source.set_aside == {intake.REPLACED: 4, intake.CANCELLED: 1, intake.PRELIMINARY: 1}


def test_hl7_revisions_are_ordered_by_time(site):
    late, early = (replace(REPORTS[0], impression=text) for text in ("Late.", "Early."))
    feed = oru(late, "C", "202403020900-0500") + oru(early, "C", "20240302100000+0000")
    taken = Intake(read_reports(write(site.folder / "a.hl7", feed)))
    assert [report.impression for report in taken.kept_reports()] == ["Late."]
    taken.close()


def test_dates_give_a_training_window_and_a_recent_slice(site):
    dated = [replace(r, date=str(date(2024, 1, 1) + timedelta(n))) for n, r in enumerate(MANY)]
    source = site.prepare({"a": dated}, window_days=50, recent_days=40)["a"]
    assert site.load(source.train) == [r for r in dated[100:] if part_of(r) == "train"]
    test = site.load(source.test)
    assert len(test) == len(TEST)
    since = str(date.fromisoformat(test[-1].date) - timedelta(40))
    assert site.load(source.recent) == [report for report in test if report.date > since]
    with pytest.raises(InputError, match=r"line 1: .*date_format"):
        site.prepare({"a": [replace(r, date="01/02/2024") for r in MANY]}, window_days=50)


def test_drafted_and_excluded_reports_stay_out(site):
    drafted = {TRAIN[0], VALIDATION[0], TEST[0]}
    reports = [replace(r, drafted_by="radsum 3" if r in drafted else "") for r in MANY]
    source = site.prepare({"a": reports}, excluded=lambda report: report == TRAIN[1])["a"]
    assert (source.drafted, source.set_aside) == (3, {splits.DRAFTED: 2, intake.EXCLUDED: 1})
    assert not any(r.drafted_by for r in site.load(source.test) + site.load(source.validation))


def test_the_corpus_holds_no_held_out_report_or_patient(site):
    site.prepare({"a": MANY})
    held, other = TEST[0], "An unrelated note. Both costophrenic recesses are crisp."
    assert len(site.corpus(site.file("same.jsonl", MANY))) == len(TRAIN)

    notes = [
        {"patient_id": held.patient_id, "text": "Discharged home."},
        {"id": "n1", "text": f"Copied in: {held.findings.upper()} Plan: rest."},
        {"patient_id": TRAIN[0].patient_id, "text": held.findings},
        {"id": "n2", "text": other},
    ]
    assert site.corpus(write(site.folder / "n.jsonl", json_lines(notes))) == [held.findings, other]

    wrapped = held.findings.replace(". ", ".\n")
    text = f"{other}\n\nFINDINGS:\n{wrapped}\n\nIMPRESSION: {held.impression}\n\nSecond\nnote."
    assert site.corpus(write(site.folder / "a.txt", text)) == [other, "Second\nnote."]
    lines = f"{other}\n{held.findings} {held.impression}\nLast line."
    assert site.corpus(write(site.folder / "b.txt", lines)) == [f"{other}\nLast line."]


def test_a_text_file_past_the_size_of_a_report_is_all_in_the_corpus(site):
    site.prepare({"a": MANY})
    lines = [f"Line {number} of a long note." for number in range(10_000)]
    documents = site.corpus(write(site.folder / "long.txt", "\n".join(lines)))
    assert "\n".join(documents).splitlines() == lines


def test_bad_inputs_are_named_before_a_run(site):
    for path, cause in (
        (str(site.folder / "none.csv"), "none.csv: no such file"),
        (write(site.folder / "a.csv", "a,b\n1,2\n"), "no column is named"),
        (write(site.folder / "a.json", json.dumps([])), "no reports"),
    ):
        with pytest.raises(InputError, match=cause):
            check_paths(DataSettings(sources={"a": path}))
    with pytest.raises(InputError, match="no reports for its validation split"):
        site.prepare({"a": TRAIN[:3]})
    with pytest.raises(ValueError, match="reserved"):
        DataSettings(sources={"unknown": "x"})
