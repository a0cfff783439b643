"""Scores the candidate on the test reports, stage by stage, beside the baselines."""

from dataclasses import replace

from ..data.dataset import Dataset
from ..evaluation.assess import assess_model
from ..evaluation.baselines import BASELINES
from ..evaluation.decoding import decode, decode_across
from ..evaluation.labelers import load_labeler
from ..evaluation.metrics.bertscore import find_encoder
from ..evaluation.metrics.statistics import Scorer
from ..evaluation.report.page import render_page
from ..evaluation.results import SERVED
from ..evaluation.summary import EvaluationSummary
from ..inference.bundle import load_bundle
from ..promotion.gate.data import keep_cross_beams, keep_test_drafts, load_tests, load_training
from ..registry.history import REPORT_FILE
from ..registry.models import fetch
from ..registry.refs import Candidate
from ..runs.run import Run, Step, run_step


def evaluate(run: Run, dataset: Dataset, candidate: Candidate) -> EvaluationSummary:
    settings = run.settings.evaluation
    labeler = load_labeler(run.settings.labeler)
    inputs = {"candidate": candidate.digest, "labeler": labeler.name}
    for source, splits in dataset.sources.items():
        inputs |= {f"train_{source}": splits.train.digest, f"test_{source}": splits.test.digest}
    if settings.bertscore.enabled:
        inputs["bertscore_revision"] = find_encoder(settings.bertscore).revision

    def work(step: Step) -> EvaluationSummary:
        workspace = step.workspace
        tests = load_tests(workspace, dataset)
        model = load_bundle(fetch(step.store, candidate))
        drafts = decode(model, tests.reports, "Test reports")
        keep_test_drafts(workspace, candidate, dataset, drafts)
        crossed = decode_across(model, tests.reports, tests.sources, drafts, settings.cross_reports)
        keep_cross_beams(workspace, candidate, crossed)
        del model  # Frees its memory for the scoring models.

        benchmark = replace(tests, training=load_training(workspace, dataset))
        evaluation = assess_model(Scorer(labeler, settings), benchmark, drafts, crossed)
        page = step.scratch / REPORT_FILE
        page.write_text(render_page(evaluation, f"Evaluation of run {run.id}"), encoding="utf-8")
        step.log_file(page)
        step.log_json("evaluation.json", evaluation.model_dump(mode="json"))
        step.log_metrics(evaluation.metrics())
        systems = evaluation.groups[0].systems
        return EvaluationSummary(
            reports=len(tests.reports),
            scores={
                system: {name: score.value for name, score in systems[system].items()}
                for system in (SERVED, *BASELINES)
            },
            signatures=evaluation.signatures,
        )

    return run_step(
        run,
        "evaluate",
        settings=settings.model_dump(mode="json"),
        inputs=inputs,
        code=[__name__],
        result=EvaluationSummary,
        work=work,
    )
