import os
import signal

import pytest
import torch
from jobs import PAIRS, REPORTS, SETTINGS, Jobs
from tiny import tiny_bert, tiny_roberta
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

from radsum.errors import RadsumError
from radsum.inference.backends.runtime import Classifier
from radsum.training.architectures.packed import PackedBart, PackedPairs
from radsum.training.architectures.summarizer import load_summarizer
from radsum.training.batching.plan import BatchPlan
from radsum.training.export.models import export_classifier
from radsum.training.launch import run_training
from radsum.training.loop import learning_rate_share
from radsum.training.objectives.windows import windows
from radsum.training.settings.parts import PredictorSettings, PretrainSettings, TaskMix
from radsum.training.spec import MODEL_FOLDER, Classify, Denoise

QUICK = {"learning_rate": 3e-3, "epochs": 4}


def transformers_loss(folder, pairs):
    model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    sources, targets = ([f" {text}" for text in texts] for texts in zip(*pairs, strict=True))
    inputs = tokenizer(sources, text_target=targets, padding=True, return_tensors="pt")
    labels = inputs.pop("labels")
    labels = labels.masked_fill(labels == tokenizer.pad_token_id, -100)
    return model(**inputs, labels=labels).loss.item()


@pytest.mark.parametrize("family", ["bart", "roberta"])
def test_the_saved_model_has_the_trained_models_loss(jobs, family, monkeypatch):
    monkeypatch.setattr("radsum.training.objectives.batches._MOST_ROWS_TO_TRIM", 0)
    if family == "roberta":
        jobs.start = tiny_roberta(jobs.root / "roberta")
    fitted = jobs.run("run", **QUICK)
    assert fitted.after["loss"] < fitted.before["loss"] - 1
    saved = transformers_loss(jobs.root / "run" / MODEL_FOLDER, PAIRS[-8:])
    assert saved == pytest.approx(fitted.after["loss"], abs=2e-3)


def test_roberta_halves_stay_shared_through_training(jobs):
    jobs.start = tiny_roberta(jobs.root / "roberta")
    jobs.run("run", **QUICK)
    model = AutoModelForSeq2SeqLM.from_pretrained(jobs.root / "run" / MODEL_FOLDER).model
    start = AutoModel.from_pretrained(jobs.start, dtype=model.dtype).encoder.layer[0]
    assert torch.equal(model.encoder.layers[0].fc1.weight, model.decoder.layers[0].fc1.weight)
    assert not torch.equal(model.encoder.layers[0].fc1.weight, start.intermediate.dense.weight)


def test_unused_tokens_keep_their_pretrained_embeddings(jobs):
    jobs.run("run", **QUICK)
    before, after = (
        AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float16).model.shared.weight
        for folder in (jobs.start, jobs.root / "run" / MODEL_FOLDER)
    )
    tokenizer = AutoTokenizer.from_pretrained(jobs.start)
    used, unused = tokenizer.convert_tokens_to_ids([".", "%"])
    assert torch.equal(before[unused], after[unused])
    assert not torch.equal(before[used], after[used])


@pytest.mark.parametrize("recompute", [False, True])
def test_frozen_layers_and_the_embeddings_stay_and_the_rest_learns(jobs, recompute):
    jobs.run("job", **QUICK, frozen_share=1, activation_checkpointing=recompute)
    before, after = (
        AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float16).model.state_dict()
        for folder in (jobs.start, jobs.root / "job" / MODEL_FOLDER)
    )
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert "decoder.layers.0.fc1.weight" in changed
    assert all(name.startswith("decoder.layers.") for name in changed)


def test_pretraining_reports_each_tasks_held_out_loss(jobs):
    mix = TaskMix(permutation=1, next_segment=1)
    objective = Denoise(settings=PretrainSettings(**SETTINGS | QUICK, tasks=mix))
    rows = [window for report in REPORTS for window in windows(report.findings, 1000)]
    fitted = jobs.run("run", objective, rows)
    for task, _ in mix:
        assert fitted.after[f"loss_{task}"] < fitted.before[f"loss_{task}"] - 0.5


def test_an_exported_classifier_tells_its_classes_apart(jobs):
    jobs = Jobs(tiny_bert(jobs.root / "bert"), jobs.root)
    rows = [(text, [short, not short]) for pair in PAIRS for short, text in enumerate(pair)]
    settings = PredictorSettings(**SETTINGS | QUICK | {"epochs": 20})
    fitted = jobs.run("run", Classify(settings=settings, classes=2, positive_weights=(1, 2)), rows)
    assert fitted.after["score"] == 1
    export_classifier(jobs.root / "run" / MODEL_FOLDER, jobs.root / "export", 64)
    guesses = Classifier(jobs.root / "export").logits([text for text, _ in rows[-8:]]) > 0
    assert guesses.tolist() == [flags for _, flags in rows[-8:]]


def test_a_layer_that_is_recomputed_learns_above_frozen_embeddings(bart):
    model = load_summarizer(bart).requires_grad_(False)
    weight = model.model.encoder.layers[0].fc1.weight.requires_grad_()
    tokens = torch.arange(5)
    PackedBart(model, dropout=0, recompute=True)(PackedPairs(tokens, [5], tokens, tokens, [5]))[
        0
    ].backward()
    assert weight.grad.any()


def test_a_diverging_run_stops_and_saves_no_model(jobs):
    with pytest.raises(RadsumError, match=r"loss became (nan|inf) at step"):
        jobs.run("run", learning_rate=1e30)
    assert not (jobs.root / "run" / MODEL_FOLDER).exists()


def test_a_resumed_run_keeps_its_plan_whatever_this_hardware_would_choose(jobs, monkeypatch):
    def stop_at_third_step(values, step):
        if step == 3:
            os.kill(os.getpid(), signal.SIGTERM)

    with monkeypatch.context() as on_gpus:
        plan = BatchPlan(batch_size=24, learning_rate=4e-3, steps=6)
        on_gpus.setattr("radsum.training.loop.plan_batches", lambda *_: plan)
        whole = jobs.run("whole", batch_size=None)
        with pytest.raises(RadsumError, match="stopped at step 4 of 6"):
            run_training(*jobs.prepare("stopped", batch_size=None), stop_at_third_step)
    resumed = jobs.run("resumed", batch_size=None)
    assert (resumed.resumed_at, resumed.steps, resumed.batch_size) == (4, 6, 24)
    assert resumed.after == pytest.approx(whole.after, abs=1e-4)


def test_the_rate_warms_up_then_falls_without_an_idle_step():
    shares = [learning_rate_share(step, 6, 0.3) for step in range(6)]
    assert shares == [0.5, 1, 1, 0.75, 0.5, 0.25]
