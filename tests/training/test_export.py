"""The exported summarizer, against transformers on the same weights."""

from dataclasses import replace

import pytest
import torch
from jobs import PAIRS, REPORTS, Jobs
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from radsum.inference.backends.decoder import Decoder
from radsum.inference.backends.settings import DecodingSettings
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


@pytest.mark.parametrize(("beams", "margin"), [(1, None), (4, None), (10, 3)])
def test_it_agrees_with_generate_whatever_is_beside_a_report(trained, tmp_path, beams, margin):
    decoder = exported(trained, tmp_path / "export", 5)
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
    assert sum(a[0].text == b.strip() for a, b in zip(served, generated, strict=True)) >= 21
    assert served == [next(decoder.decode([text], settings)) for text in TEXTS]
    assert served[::-1] == list(decoder.decode(TEXTS[::-1], settings))


@pytest.mark.parametrize("texts", [[], ["."], ["", ".", TEXTS[0]]])
def test_texts_with_no_token_of_their_own_get_hypotheses(trained, tmp_path, texts):
    decoded = exported(trained, tmp_path / "export", 5).decode(texts, DecodingSettings())
    assert [bool(beams) for beams in decoded] == [True] * len(texts)


def test_it_writes_no_token_that_is_neither_shared_nor_in_the_report(trained, tmp_path):
    decoded = exported(trained, tmp_path / "export", 0).decode(
        TEXTS, DecodingSettings(max_tokens=64)
    )
    written = ["".join(beam.text for beam in beams) for beams in decoded]
    assert any(written)
    for text, own in zip(TEXTS, written, strict=True):
        assert set(own) <= set(f"{text}{text.lower()}{text.title()}. ")
