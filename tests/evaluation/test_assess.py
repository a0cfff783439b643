import re
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from radsum.data.sample.reports import sample_reports
from radsum.evaluation.assess import Benchmark, assess_model, assess_predictions
from radsum.evaluation.decoding import decode, decode_across
from radsum.evaluation.metrics.lengths import study_lengths
from radsum.evaluation.metrics.statistics import Scorer
from radsum.evaluation.report.charts import bar_chart, column_chart
from radsum.evaluation.report.page import render_page
from radsum.inference.clinical.labeler import RuleLabeler
from radsum.inference.clinical.observations import OBSERVATIONS, binary

STYLES = ("structured", "narrative")
MARKER = "zqmarker"
REPORTS = [
    replace(
        report,
        id=f"{report.id}-{MARKER}",
        patient_id=MARKER,
        findings=f"{report.findings} {MARKER}." if row else report.findings,
        impression=f"{MARKER}. {report.impression}" if row % 2 else report.impression,
    )
    for style in STYLES
    for row, report in enumerate(sample_reports(style, 20, seed=5))
]
SOURCES = [style for style in STYLES for _ in range(20)]
TRAINING = {style: sample_reports(style, 60, seed=5) for style in STYLES}


class Scripted:
    """Each summarizer is right on its own source alone, and only after the check."""

    def __init__(self):
        self.sources = [*STYLES, "unknown"]
        self.decoded = Counter()

    def trace(self, reports, source=None):
        return [self._trace(report, source) for report in reports]

    def _trace(self, report, source):
        own = SOURCES[REPORTS.index(report)]
        source = source or ("unknown" if report is REPORTS[0] else own)
        self.decoded[report.id, source] += 1
        final = report.impression if source in (own, "unknown") else "Unremarkable."
        flags = binary(RuleLabeler().label([report.impression])[0])
        return {
            "impression": final,
            "source": source,
            "stages": {"beam": "Unremarkable.", "far": "Unremarkable.", "checked": final},
            "predicted": dict(zip(OBSERVATIONS, flags, strict=True)),
        }


@pytest.fixture(scope="module")
def model():
    return Scripted()


@pytest.fixture(scope="module")
def evaluation(model):
    drafts = decode(model, REPORTS, "Reports")
    crossed = decode_across(model, REPORTS, SOURCES, drafts, most=15)
    benchmark = Benchmark(REPORTS, SOURCES, TRAINING)
    return assess_model(Scorer(RuleLabeler()), benchmark, drafts, crossed)


def test_no_report_is_decoded_twice_by_one_summarizer(model, evaluation):
    assert set(model.decoded.values()) == {1}
    assert len(model.decoded) == 2 * (15 * 3 + 5)


def test_every_stage_and_baseline_is_scored_on_every_group(evaluation):
    sizes = {group.name: group.reports for group in evaluation.groups}
    assert sizes.pop("normal") + sizes.pop("abnormal") == 40
    assert sizes == {"all": 40, "structured": 20, "narrative": 20, "seen": 2, "unseen": 38}
    for group in evaluation.groups:
        assert list(group.systems) == ["served", "beam", "far", "checked", "constant", "nearest"]
    metrics = evaluation.metrics()
    assert (metrics["rougeL"], metrics["omitted"]) == (1, 0)
    assert (metrics["beam/rougeL"], metrics["beam/omitted"]) == (0, 1)
    assert "beam/unsupported" not in metrics
    constant = evaluation.groups[0].systems["constant"]["rougeL"]
    assert 0 < constant.low < constant.value < constant.high < metrics["nearest/rougeL"]


def test_a_stages_effect_is_its_change_from_the_one_before(evaluation):
    effects = [
        (effect.stage, effect.changed_reports, effect.differences["omitted"].value)
        for effect in evaluation.stages
    ]
    assert effects == [("far", 0, 0), ("checked", 40, -1)]


def test_each_summarizer_is_scored_on_each_source(evaluation):
    table = {
        group.name: {name: scores["rouge1"].value for name, scores in group.systems.items()}
        for group in evaluation.summarizers
    }
    assert table == {
        "structured": {"structured": 1, "narrative": 0, "unknown": 1},
        "narrative": {"structured": 0, "narrative": 1, "unknown": 1},
    }


def test_the_predictor_and_the_router_are_scored(evaluation):
    assert evaluation.predictor.macro_f1 == 1
    assert evaluation.routes["structured"] == {"structured": 19, "unknown": 1}
    assert evaluation.router.macro_f1 == pytest.approx((38 / 39 + 1) / 2)


def test_the_page_is_self_contained_and_holds_no_patient_text(evaluation):
    page = render_page(evaluation, "<script>")
    assert MARKER not in page + evaluation.model_dump_json()
    assert not re.search(r"<script|https?:|src=|href=|url\(|\bnan\b", page)
    assert len(re.findall("<h2>", page)) == 9


def test_the_page_names_the_served_stage_and_the_weakest_group():
    outputs = [
        r.impression if s == "structured" else "" for r, s in zip(REPORTS, SOURCES, strict=True)
    ]
    drafts = [
        replace(draft, impression=text, stages={"beam": "", "checked": text, "cleaned": "Normal."})
        for draft, text in zip(decode(Scripted(), REPORTS, "Reports"), outputs, strict=True)
    ]
    page = render_page(assess_model(Scorer(RuleLabeler()), Benchmark(REPORTS, SOURCES), drafts), "")
    assert "the stage <b>checked</b>" in page
    assert "ROUGE-L is <b>source narrative</b>: 0.000 on its 20 reports" in page


def test_macro_f1_is_blank_on_normal_reports(evaluation):
    scored = {group.name: group.systems["served"] for group in evaluation.groups}
    assert scored["abnormal"].keys() >= {"factual_f1", "chexbert_f1", "harmonic_mean"}
    assert scored["normal"].keys().isdisjoint({"factual_f1", "chexbert_f1", "harmonic_mean"})


def test_only_chexberts_score_bears_its_name(evaluation):
    assert "CheXbert" not in render_page(evaluation, "")
    signatures = evaluation.signatures | {"factual": "labeler:chexbert-0123|uncertain:positive"}
    assert "CheXbert F1" in render_page(
        evaluation.model_copy(update={"signatures": signatures}), ""
    )


def test_one_normal_report_can_be_scored_and_drawn():
    report = replace(REPORTS[0], findings="Clear lungs.", impression="Normal.")
    found = assess_predictions(Scorer(RuleLabeler()), Benchmark([report], ["a"]), [""])
    assert found.metrics()["rouge1"] == 0
    assert "Omitted" not in re.findall("<table>.*?</table>", render_page(found, "One"), re.S)[0]


def test_the_length_study_cuts_outputs_to_the_references_sentences():
    study = study_lengths(["Mass of 1.5 cm."], ["Mass of 1.5 cm. Nothing else is seen here."])
    whole, cut = study.overlap
    assert (whole.rouge1_precision, cut.rouge1_precision, cut.rouge1_recall) == (0.5, 1, 1)
    assert study.bins[study.references.index(1)] == "5"
    assert study.bins[study.outputs.index(1)] == "10"


@pytest.mark.parametrize("chart", [bar_chart, column_chart])
@pytest.mark.parametrize("values", [[0, 0], [0.003, 0.001], [7, 12_345]])
def test_charts_keep_text_as_text_and_bars_inside_the_frame(chart, values):
    figure = ElementTree.fromstring(chart('"<b>', ["<i>", "&"], {"</svg>": values}))
    assert {'"<b>', "<i>", "&", "</svg>"} <= set(figure.itertext())
    for bar in figure.iter("rect"):
        for start, size in (("x", "width"), ("y", "height")):
            place, extent, frame = (
                float(each.rstrip("%"))
                for each in (bar.get(start), bar.get(size), figure.find("svg").get(size))
            )
            assert 0 <= place <= frame - extent


def test_a_modality_or_body_part_is_shown_only_if_patients_share_it_and_it_names_nobody():
    parts = ["Knee"] * 6 + ["KNEE "] * 6 + [f"hip {MARKER}"] * 10 + ["hand"] * 14 + ["foot"] * 4
    reports = [
        replace(
            r,
            body_part=part,
            modality="XR" if n % 4 else "",
            patient_id="p" if part == "hand" else "",
        )
        for n, (r, part) in enumerate(zip(REPORTS, parts, strict=True))
    ]
    found = assess_predictions(Scorer(RuleLabeler()), Benchmark(reports, ["a"] * 40), [""] * 40)
    assert {
        (g.kind, g.name): g.reports for g in found.groups if g.kind not in ("all", "reference")
    } == {
        ("modality", "xr"): 30,
        ("modality", "other"): 10,
        ("body_part", "knee"): 12,
        ("body_part", "other"): 28,
    }


def test_a_refusal_is_scored_as_an_empty_draft_and_counted():
    class Refusing(Scripted):
        def trace(self, reports, source=None):
            rows = super().trace(reports, source)
            del rows[0]["source"]
            return [rows[0] | {"impression": "", "error": "no readable finding"}, *rows[1:]]

    drafts = decode(Refusing(), REPORTS, "Reports")
    found = assess_model(Scorer(RuleLabeler()), Benchmark(REPORTS, SOURCES), drafts)
    assert (found.refused, found.metrics()["rougeL"]) == (1, 39 / 40)
    assert "refused 1 of" in render_page(found, "Refusals")
