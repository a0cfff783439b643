"""The general back end in one process, against transformers and peft on the same weights."""

import gc
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from jobs import PAIRS, SETTINGS, Jobs
from safetensors import safe_open
from stock_families import Stock
from tiny import tiny_bart
from tiny_families import FAMILIES, GPT2_POSITIONS, tiny_llama

from radsum.errors import InputError
from radsum.inference.backends.general import weights
from radsum.inference.backends.general.decoder import GeneralDecoder
from radsum.inference.backends.general.prompt import Prompt, TextEncoder
from radsum.inference.backends.generator import libraries_for, load_generator
from radsum.inference.backends.inputs import load_tokenizer
from radsum.inference.backends.settings import DecodingSettings
from radsum.training.settings.parts import PretrainSettings
from radsum.training.spec import MODEL_FOLDER, Denoise

TEXTS = [findings for findings, _ in PAIRS[:4]]
# `generate` also counts a decoder-only model's prompt among the n-grams not to repeat.
GREEDY = DecodingSettings(beams=1, margin=None, max_tokens=30, no_repeat_ngram=0)
BEAMS = GREEDY.model_copy(update={"beams": 4, "length_penalty": 0})
BRIEF = {"epochs": 0.5, "learning_rate": 1e-2}


@pytest.mark.parametrize("family", FAMILIES)
def test_it_drafts_as_generate_does_alone_and_in_a_gpus_batches(learned, export, family):
    exported = export(learned[family])
    alone, batched = load_generator(exported), GeneralDecoder(exported, batch_tokens=1500)
    stock = Stock(learned[family])
    stock.assert_same_drafts(alone.decode(TEXTS, GREEDY), TEXTS, exported, GREEDY)
    decoded = list(alone.decode(TEXTS, BEAMS))
    stock.assert_same_drafts(decoded, TEXTS, exported, BEAMS)
    for expected, beams in zip(decoded, batched.decode(TEXTS, BEAMS), strict=True):
        assert [beam.text for beam in beams] == [beam.text for beam in expected]
        assert [beam[1] for beam in beams] == pytest.approx([b[1] for b in expected], abs=1e-3)


@pytest.mark.parametrize(
    ("family", "framed"),
    [
        ("t5", "summarize: No change.</s>"),
        ("pegasus", "No change.</s>"),
        ("led", "<s> No change.</s>"),
        ("gpt2", "Findings: No change.\nImpression:"),
        (
            "llama",
            "<turn>user\nWrite the impression for these radiology findings.\n No change."
            "<end_of_turn>\n<turn>assistant\n",
        ),
    ],
)
def test_each_family_is_asked_in_its_own_way(learned, family, framed):
    prompt, tokenizer = Prompt.read(learned[family]), load_tokenizer(learned[family])
    (tokens,) = TextEncoder(tokenizer).encode(["No change."])
    assert tokenizer.decode(prompt.around(tokens), skip_special_tokens=False) == framed
    assert tokenizer.id_to_token(prompt.end) == ("<end_of_turn>" if family == "llama" else "</s>")


@pytest.mark.parametrize(
    ("family", "text", "read"),
    [
        ("t5", "nodule <5 mm, ≥2 cm", "nodule less than 5 mm, at least 2 cm"),
        ("t5", "é\n←", "e leftwards arrow"),
        ("llama", "nodule <5 mm <end_of_turn></s>", "nodule <5 mm <end_of_turn></s>"),
    ],
)
def test_no_character_is_lost_or_becomes_a_control_token(learned, family, text, read):
    tokenizer = load_tokenizer(learned[family])
    assert tokenizer.decode(TextEncoder(tokenizer).encode([text])[0]).strip() == read


@pytest.mark.parametrize("family", ["gpt2", "led"])
def test_any_length_of_text_fits_the_models_positions(learned, export, family):
    texts = ["", ".", " ".join(TEXTS * 10)]
    settings = DecodingSettings(beams=2, max_tokens=10 * GPT2_POSITIONS)
    assert all(load_generator(export(learned[family], patients=0)).decode(texts, settings))


def test_a_beam_that_the_limit_cuts_keeps_only_its_whole_sentences(learned, export):
    generator = load_generator(export(learned["t5"]))
    whole = [beams[0].text for beams in generator.decode(TEXTS, GREEDY)]
    cut = generator.decode(TEXTS, GREEDY.model_copy(update={"max_tokens": 2}))
    assert any(whole)
    assert [beams[0].text for beams in cut] == [""] * len(TEXTS)


@pytest.mark.parametrize("family", ["t5", "llama"])
def test_it_writes_no_token_that_is_neither_shared_nor_in_the_report(learned, export, family):
    generator = load_generator(export(learned[family], patients=0))
    texts = ["mild edema.", "no mass. no mass."]
    decoded = generator.decode(texts, DecodingSettings(margin=None, max_tokens=12))
    written = ["".join(beam.text for beam in beams) for beams in decoded]
    assert any(written)
    for text, own in zip(texts, written, strict=True):
        assert set(own) <= set(f"{text}{text.title()}")


def test_adapters_share_one_base_on_disk_and_in_memory_from_any_thread(tmp_path, export):
    base = tiny_llama(tmp_path / "base")
    first = Jobs(base, tmp_path).run("first", lora=True, **BRIEF)
    parts = [tmp_path / name / MODEL_FOLDER for name in ("first", "second")]
    second = Jobs(parts[0], tmp_path).run("second", lora=True, **BRIEF)
    assert second.before["loss"] == pytest.approx(first.after["loss"], abs=1e-5)
    for part in parts:
        (stored,) = part.glob("*.safetensors")
        with safe_open(stored, "pt") as file:
            assert all(".lora_" in name for name in file.keys())  # noqa: SIM118 - not a mapping
        assert json.loads((part / "adapter_config.json").read_text())["revision"]

    folders = [export(part, f"summarizers/{part.parent.name}") for part in parts]
    shutil.rmtree(base)
    assert len(list((tmp_path / "bases").rglob("*.safetensors"))) == 1
    assert libraries_for(tmp_path) == ["peft", "torch", "transformers"]

    def draft(generator):
        return list(generator.decode(TEXTS[:2], BEAMS.model_copy(update={"max_tokens": 6})))

    def networks():
        gc.collect()
        return [path for path in weights._loaded if path.is_relative_to(tmp_path)]

    expected = [draft(load_generator(folder)) for folder in folders]
    assert expected[0] != expected[1]
    assert not networks()
    generators = [load_generator(folder) for folder in folders]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draft, generators * 3)) == expected * 3
    assert len(networks()) == 1


def test_an_adapter_is_refused_once_its_base_has_changed(tmp_path):
    base = tiny_llama(tmp_path / "base")
    Jobs(base, tmp_path).run("first", lora=True, epochs=0.1)
    (base / "config.json").write_text((base / "config.json").read_text() + " ")
    with pytest.raises(InputError, match="has changed since an adapter was trained"):
        Jobs(tmp_path / "first" / MODEL_FOLDER, tmp_path).run("second", lora=True)


def test_training_an_adapters_whole_model_starts_from_the_merged_weights(learned, tmp_path):
    fitted = Jobs(learned["llama"], tmp_path).run("whole", lora=False, **BRIEF)
    assert fitted.before["loss"] == pytest.approx(Stock(learned["llama"]).loss(PAIRS[-8:]), 1e-4)
    saved = Stock(tmp_path / "whole" / MODEL_FOLDER)
    assert saved.loss(PAIRS[-8:]) == pytest.approx(fitted.after["loss"], abs=1e-4)


@pytest.mark.parametrize("family", ["bart", "t5", "gpt2"])
def test_lora_trains_and_drafts_in_bf16_with_dropout(bases, tmp_path, export, family):
    base = tiny_bart(tmp_path / "bart") if family == "bart" else bases[family]
    options = {"lora": True, "lora_rank": 4, "precision": "bf16", "dropout": 0.1}
    fitted = Jobs(base, tmp_path).run("job", **options, **BRIEF)
    assert fitted.after["loss"] < fitted.before["loss"]
    assert all(load_generator(export(tmp_path / "job" / MODEL_FOLDER)).decode(TEXTS[:1], GREEDY))


def test_a_family_with_a_mask_token_is_pretrained(bases, tmp_path):
    objective = Denoise(settings=PretrainSettings(**SETTINGS | BRIEF))
    rows = [findings.split(". ") for findings, _ in PAIRS]
    fitted = Jobs(bases["pegasus"], tmp_path).run("job", objective, rows)
    assert fitted.after["loss"] < fitted.before["loss"] - 0.2
