"""What tiny models keep of their reports, and when they train again."""

import zipfile
from dataclasses import replace

from scripted import load_in_this_process
from sites import TINY_CASES, write_reports

from radsum import api
from radsum.data.sample.reports import sample_reports
from radsum.inference.clinical.labeler import RuleLabeler
from radsum.report import Report
from radsum.runs.config.settings import RunSettings
from radsum.runs.run import finish_run, start_run
from radsum.steps.assemble import assemble
from radsum.steps.evaluate import evaluate
from radsum.steps.prepare import prepare
from radsum.steps.promote import promote
from radsum.steps.register import register
from radsum.steps.sources import train_base
from radsum.steps.train_predictor import train_predictor
from radsum.steps.train_reader import train_reader
from radsum.steps.train_writer import train_writer
from radsum.storage.workspace import home_path


def retrain(config):
    """A one-source run's steps, in this process."""
    run = start_run(RunSettings.model_validate({"promotion": TINY_CASES} | config))
    dataset = prepare(run)
    summarizer, predictor = train_base(run, dataset, None), train_predictor(run, dataset)
    candidate = assemble(
        run, dataset, [summarizer], train_reader(run, dataset), train_writer(run), predictor, None
    )
    evaluation = evaluate(run, dataset, candidate)
    outcome = promote(run, dataset, register(run, candidate, evaluation), evaluation)
    finish_run(run, None)
    return outcome


def test_no_name_reaches_mlflow_or_another_patients_candidates(
    embedded, tiny_config, tmp_path, monkeypatch
):
    load_in_this_process(monkeypatch)
    signed = [
        replace(each, impression=f"{each.impression} Told Dr. Okonkwo.", background="Per Okonkwo.")
        for each in sample_reports("narrative", 60)
    ]
    hers = [
        Report(
            f"icu{n}",
            f"Mrs Philippa Ravenscroft has known HIV. An endotracheal tube lies 3.{n} cm high.",
            impression="Philippa Ravenscroft, HIV positive: tube in place.",
        )
        for n in range(12)
    ]
    reports = write_reports(tmp_path / "reports.jsonl", [*signed, *hers])
    config = tiny_config | {"data": {"sources": {"main": str(reports)}}}
    retrain(config | {name: config[name] | {"epochs": 1} for name in ("summarizer", "predictor")})

    other = Report("other", "An endotracheal tube lies 3.1 cm high.")
    seen = [repr(api.load(1).bundle.trace([other])).encode()]
    for file in filter(lambda path: path.is_file(), (home_path() / "artifacts").rglob("*")):
        seen.append(file.read_bytes())
        if file.suffix == ".npz":  # Zipped, with four bytes to a character.
            with zipfile.ZipFile(file) as arrays:
                seen += [arrays.read(name).replace(b"\0", b"") for name in arrays.namelist()]
    everything = b"".join([*seen, (home_path() / "mlflow.db").read_bytes()]).lower()
    secrets = (b"okonkwo", b"philippa", b"ravenscroft", b"hiv positive", b"known hiv")
    assert [each for each in secrets if each in everything] == []


def test_the_predictor_trains_again_for_another_labeler(
    embedded, tiny_config, tmp_path, monkeypatch
):
    reports = write_reports(tmp_path / "reports.jsonl", sample_reports("narrative", 40))
    config = {"data": {"sources": {"main": str(reports)}}}
    config["predictor"] = tiny_config["predictor"] | {"epochs": 1}
    run = start_run(RunSettings.model_validate(config))
    dataset = prepare(run)
    assert train_predictor(run, dataset).version == 1
    monkeypatch.setattr(RuleLabeler, "name", "rules-next")
    assert train_predictor(run, dataset).version == 2
