"""The exported summarizer, against transformers on the same weights."""

from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from jobs import PAIRS, REPORTS, Jobs
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from radsum.inference.backends.decoder import DECODER_STEP_FILE, ENCODER_FILE, Decoder
from radsum.inference.backends.settings import DecodingSettings
from radsum.training.export.graph_builder import quantize_weight
from radsum.training.export.models import export_summarizer
from radsum.training.spec import MODEL_FOLDER

pytestmark = pytest.mark.xdist_group("export")

TEXTS = [findings for findings, _ in PAIRS[:24]]


@pytest.fixture(scope="module")
def trained(bart, tmp_path_factory):
    root = tmp_path_factory.mktemp("export")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RADSUM_WORKSPACE", str(root / "workspace"))
        Jobs(bart, root).run("job", learning_rate=2e-3, epochs=40)
    return root / "job" / MODEL_FOLDER


def exported(trained, folder, patients):
    """As if that many patients had had each report."""
    reports = [replace(r, id=f"{r.id}{n}", patient_id="") for n in range(patients) for r in REPORTS]
    export_summarizer(trained, folder, reports, 512)
    return Decoder(folder)


@pytest.fixture(scope="module")
def decoder(trained):
    return exported(trained, trained.with_name("export"), 5)


@pytest.mark.parametrize(("beams", "margin"), [(1, None), (4, None), (10, 3)])
def test_it_agrees_with_generate_and_is_batch_invariant(trained, decoder, beams, margin):
    settings = DecodingSettings(beams=beams, margin=margin, max_tokens=64)
    served = list(decoder.decode(TEXTS, settings))
    tokenizer = AutoTokenizer.from_pretrained(trained)
    tokens = AutoModelForSeq2SeqLM.from_pretrained(trained, dtype=torch.float32).generate(
        **tokenizer([f" {text}" for text in TEXTS], padding=True, return_tensors="pt"),
        max_new_tokens=settings.max_tokens + 1,
        num_beams=beams,
        length_penalty=settings.length_penalty,
        no_repeat_ngram_size=settings.no_repeat_ngram,
        early_stopping=True,
    )
    generated = tokenizer.batch_decode(tokens, skip_special_tokens=True)
    assert all(map(str.strip, generated))
    assert len(set(generated)) > 1  # Else it would pass with cross-attention broken.
    assert sum(a[0].text == b.strip() for a, b in zip(served, generated, strict=True)) >= 21
    assert served == [next(decoder.decode([text], settings)) for text in TEXTS]
    assert served[::-1] == list(decoder.decode(TEXTS[::-1], settings))


@pytest.mark.parametrize("texts", [[], ["."], ["", ".", TEXTS[0]]])
def test_texts_with_no_token_of_their_own_get_hypotheses(decoder, texts):
    decoded = decoder.decode(texts, DecodingSettings(max_tokens=64))
    assert [bool(beams[0].text) for beams in decoded] == [True] * len(texts)


@pytest.mark.usefixtures("decoder")
@pytest.mark.parametrize("name", [ENCODER_FILE, DECODER_STEP_FILE])
def test_a_cpu_runs_every_linear_layer_in_integers(trained, tmp_path, name):
    """Speed and batch invariance both rest on this fusion, which ONNX Runtime may skip silently."""
    path, options = trained.with_name("export") / name, onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / name)
    onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    stored, run = ([n.op_type for n in onnx.load(p).graph.node] for p in (path, tmp_path / name))
    assert run.count("MatMulIntegerToFloat") == stored.count("MatMul") > 0


def test_the_unfused_graphs_that_a_gpu_runs_write_the_same(trained, decoder, monkeypatch):
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    monkeypatch.setattr(onnxruntime, "SessionOptions", lambda: options)
    settings = DecodingSettings(beams=1, max_tokens=64)
    fused, unfused = (
        [beams[0].text for beams in each.decode(TEXTS, settings)]
        for each in (decoder, Decoder(trained.with_name("export")))
    )
    assert sum(a == b != "" for a, b in zip(fused, unfused, strict=True)) >= 21


@pytest.mark.parametrize("seed", range(5))
def test_neighbouring_weights_cannot_saturate_16_bits(seed):
    weight = np.random.default_rng(seed).uniform(-1, 1, (65, 400)).astype(np.float32)
    levels, scales = quantize_weight(weight)
    assert 255 * np.abs(levels[1:].astype(int) + levels[:-1]).max() < 2**15
    assert np.abs(levels * scales - weight).max() < 1 / 126


def test_it_writes_no_token_that_is_neither_shared_nor_in_the_report(trained, tmp_path):
    decoded = exported(trained, tmp_path / "export", 0).decode(
        TEXTS, DecodingSettings(max_tokens=64)
    )
    written = ["".join(beam.text for beam in beams) for beams in decoded]
    assert all(written)
    for text, own in zip(TEXTS, written, strict=True):
        assert set(own) <= set(f"{text}{text.lower()}{text.title()}. ")
