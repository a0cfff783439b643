"""An id that is read differently than 0.3.0 read it moves nobody into training."""

import json
from dataclasses import replace

from released_store import RELEASED, unpack
from report_files import json_lines, write

from radsum.data.dataset import encode_report, load_split
from radsum.data.locations import list_files
from radsum.data.settings import DataSettings
from radsum.data.snapshot import store_lines, take_snapshot
from radsum.registry import models
from radsum.registry.patients import held_out
from radsum.registry.patients.held_out import HeldOutBefore
from radsum.registry.patients.index import Patients
from radsum.report import Report
from radsum.storage.workspace import home_path


def trained_on(folder, source, rows, **options):
    path = write(folder / "reports.jsonl", json_lines(rows))
    settings = DataSettings(sources={source: path})
    with take_snapshot(settings, {path: list_files(path)}, **options) as snapshot:
        kept = snapshot.sources[source][0].reports(lambda f: f.part == "train" and not f.reason)
        return {report.patient_id for report in kept}


def test_nobody_that_a_release_held_out_is_trained_on(embedded, tmp_path, monkeypatch):
    unpack(RELEASED / "0.3.0.tar.xz", home_path())
    source, splits = min(models.dataset_of(embedded, models.champion(embedded)).sources.items())
    train, *held = (
        list(load_split(embedded.workspace, each))
        for each in (splits.train, splits.validation, splits.test)
    )
    held = [*held[0], *held[1]]
    HeldOutBefore(embedded).save()
    monkeypatch.setattr(held_out, "aliases", lambda store: {})  # As when those versions are gone.

    def row(report, **ids):
        texts = {"findings": report.findings, "impression": report.impression}
        return {"person_id": f"new-{report.patient_id}", **texts, **ids}

    barred = {f"new-{report.patient_id}" for report in held}
    by_report = [row(each, id=each.id) for each in (*train, *held)]
    by_report += [row(each, id=f"later-{each.id}") for each in held]
    by_patient = [row(each, id=f"x{each.id}", patient=each.patient_id) for each in (*train, *held)]
    assert trained_on(tmp_path, source, by_report) & barred
    for rows in (by_report, by_patient):
        trained = trained_on(tmp_path, source, rows, earlier_part=HeldOutBefore(embedded))
        assert len(trained) > len({each.patient_id for each in train}) / 2
        assert not trained & barred


def test_a_report_without_ids_is_known_by_its_words_or_its_row(embedded, tmp_path, monkeypatch):
    unpack(RELEASED / "0.3.0.tar.xz", home_path())
    dataset = models.dataset_of(embedded, models.champion(embedded))
    old = Report("4", "Zebra lung. Signed by Roe", impression="Zebra.", has_id=False)
    source, splits = min(dataset.sources.items())
    test = store_lines([encode_report(old)], embedded.workspace, tmp_path)
    dataset = dataset.model_copy(
        update={"sources": {source: splits.model_copy(update={"test": test})}}
    )
    monkeypatch.setattr(held_out, "dataset_of", lambda store, ref: dataset)
    part = HeldOutBefore(embedded)
    assert (
        part(source, replace(old, id="9", findings="Zebra lung.\nSigned by Roe", has_id=True))
        == "test"
    )
    assert part(source, replace(old, findings="Zebra lung.")) == "test"
    assert part(source, replace(old, id="5", findings="Zebra lung.")) == "train"
    assert part("renamed", old) == "train"


def test_a_new_store_holds_nobody_and_any_identifier_matches_an_exclusion(embedded):
    HeldOutBefore(embedded).save()
    assert json.loads(embedded.workspace.read("lineage/held-out"))["parts"] == {}
    patients = Patients(embedded.workspace)
    report = Report("1", "", patient_id="55", other_patient_ids=("Alex Roe",))
    assert patients.hash("patient", "Alex Roe") in patients.hashes(report)
