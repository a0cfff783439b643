"""How much the ensemble asks of its summarizer and writer, with stand-ins that keep count."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from drafter import NO_HABITS, linear_reader

from radsum.inference import layout, model
from radsum.inference.backends.generator import Hypothesis
from radsum.inference.clinical.observations import OBSERVATIONS
from radsum.inference.ranking.style import Style
from radsum.inference.settings import EnsembleSettings
from radsum.report import Report

NORMAL = Report("", "The lungs are clear. The heart is normal.", impression="No acute disease.")
ONE = Report("one", "Large left pneumothorax.")
TWO = Report("two", f"{ONE.findings} Right pleural effusion.")
LONG = "There is a large pneumothorax on the left with collapse of the left lung"


@pytest.fixture
def ensemble(tmp_path, monkeypatch):
    """Gives an ensemble with these settings, and each generator's texts and beam counts."""
    asked = {"main": [], layout.WRITER_FOLDER: []}

    def generator(folder):
        def decode(texts, settings):
            asked[folder.name] += [(text, settings.beams) for text in texts]
            return ([Hypothesis(f"Best of {settings.beams}.", -1.0)] for _ in texts)

        return SimpleNamespace(decode=decode)

    predictor = SimpleNamespace(logits=lambda texts: np.zeros((len(texts), len(OBSERVATIONS))))
    monkeypatch.setattr(model, "load_generator", generator)
    monkeypatch.setattr(model, "Reader", lambda folder: linear_reader())
    monkeypatch.setattr(model, "Classifier", lambda folder: predictor)
    source = tmp_path / layout.SUMMARIZERS_FOLDER / "main"
    source.mkdir(parents=True)
    (source / layout.HABITS_FILE).write_text(NO_HABITS.model_dump_json())
    Style.learn([replace(NORMAL, id=str(n)) for n in range(9)]).save(source / layout.STYLE_FILE)

    def build(**settings):
        manifest = layout.Manifest(
            sources=("main",), use_background=False, settings=EnsembleSettings(**settings)
        )
        (tmp_path / layout.MANIFEST_FILE).write_text(manifest.model_dump_json())
        return model.Ensemble(tmp_path), *asked.values()

    return build


@pytest.mark.parametrize(
    ("settings", "beams"),
    [
        ({}, (0, 10, 0)),
        ({"decoding": {"beams": 4}}, (0, 4, 0)),
        ({"findings_threshold": 3}, (0, 10, 10)),
        ({"findings_threshold": None}, (0, 10, 10)),
        ({"stock_threshold": None}, (10, 10, 0)),
        ({"reranker": "far"}, (10, 10, 10)),
        ({"check": False}, (10, 10, 10)),
    ],
)
def test_the_summarizer_runs_only_where_its_beams_can_help(ensemble, settings, beams):
    drafter, summarized, _ = ensemble(**settings)
    reports = [NORMAL, ONE, TWO]
    drafter.summarize(reports)
    wanted = zip(reports, beams, strict=True)
    assert sorted(summarized) == sorted((each.findings, count) for each, count in wanted if count)


@pytest.mark.parametrize("report", [ONE, TWO], ids=["search", "no search"])
def test_a_trace_has_the_served_draft_and_the_full_searchs_beam(ensemble, report):
    drafter, *_ = ensemble()
    (row,), (traced,) = drafter.summarize([report]), drafter.trace([report])
    assert row["review"] == []
    assert row.items() <= traced.items()
    assert traced["stages"]["beam"] == "Best of 10."


def test_the_writer_is_asked_once_for_a_repeat_and_never_for_a_very_long_sentence(ensemble):
    drafter, _, rewritten = ensemble()
    very_long = f"{LONG}{' and of the left lower lobe' * 3}."
    rows = drafter.summarize([Report("", text) for text in (f"{LONG}.", f"{LONG}.", very_long)])
    assert rewritten == [(f"{LONG}.", 4)]
    assert very_long.endswith(rows[2]["impression"][1:])
    assert rows[2]["evidence"][0]["origin"] == "quoted"
