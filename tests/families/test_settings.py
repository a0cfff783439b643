"""Setting a base model is enough: defaults by family, pretraining, checks and conversion."""

import json
import shutil
from dataclasses import replace

import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import load_file
from tiny import tiny_bart, tiny_bert, tiny_roberta
from transformers import AutoModelForSeq2SeqLM

from radsum.cli.training.convert import convert
from radsum.components.wire import encode
from radsum.errors import InputError
from radsum.runs.config.layers import build_settings, override_layer
from radsum.runs.config.settings import RunSettings
from radsum.training.base_models.families import (
    family_of,
    search_for,
    why_no_pretraining,
    with_family_defaults,
)
from radsum.training.base_models.find import find_base_model, name_of
from radsum.training.base_models.preflight import check_base_models
from radsum.training.settings.parts import BART_BASE, SummarizerSettings


@pytest.fixture(scope="module")
def folders(bases, tmp_path_factory):
    makers = {"bart": tiny_bart, "roberta": tiny_roberta, "bert": tiny_bert}
    return bases | {name: make(tmp_path_factory.mktemp(name)) for name, make in makers.items()}


def as_a_step_gets(**values):
    values = {"data__sources__a": "a.jsonl", **values}
    layers = [override_layer(key.replace("__", "."), value) for key, value in values.items()]
    return RunSettings.model_validate_json(encode(build_settings(layers)))


def changed(folder, target, **config):
    shutil.copytree(folder, target)
    stored = json.loads((folder / "config.json").read_text())
    (target / "config.json").write_text(json.dumps(stored | config))
    return target


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("bart", 140e6, (1e-4, 4, False)),
        ("bart", 400e6, (3e-5, 4, False)),
        ("t5", 80e6, (5e-4, 4, False)),
        ("t5", 3e9, (2e-4, 4, True)),
        ("pegasus", 570e6, (3e-5, 4, False)),
        ("llama", 135e6, (1e-3, 2, True)),
        ("gpt2", 7e9, (2e-4, 2, True)),
    ],
)
def test_defaults_follow_family_and_size(folders, name, parameters, expected):
    family = replace(family_of(folders[name]), parameters=parameters)
    settings = with_family_defaults(as_a_step_gets().summarizer, family)
    assert (settings.learning_rate, settings.epochs, settings.lora) == expected
    assert SummarizerSettings.model_validate_json(settings.model_dump_json()) == settings


def test_only_a_large_source_gets_barts_shorter_recipe(folders):
    settings = as_a_step_gets().summarizer
    shares = [
        with_family_defaults(settings, family_of(folders[name]), reports).frozen_share
        for name, reports in (("bart", 999), ("bart", 1000), ("t5", 1000))
    ]
    assert shares == [0, 0.5, 0]


def test_a_users_value_wins_even_where_it_is_barts_default(folders):
    family = family_of(folders["llama"])
    own = {"learning_rate": 1e-4, "epochs": 4, "lora": False, "dropout": 0.1}
    settings = as_a_step_gets(summarizer=own, search__learning_rate=[8e-6, 4e-5])
    assert with_family_defaults(settings.summarizer, family).model_dump(include={*own}) == own
    unset = as_a_step_gets()
    assert search_for(settings.search, unset.summarizer, family).learning_rate == (8e-6, 4e-5)
    rates = search_for(unset.search, unset.summarizer, family).learning_rate
    assert rates == pytest.approx((8e-5, 4e-4))


@pytest.mark.parametrize(
    ("values", "pretrained", "trained"),
    [
        ({"summarizer__base_model": "a"}, "a", "a"),
        ({"pretrain__base_model": "a"}, "a", "a"),
        ({"pretrain__base_model": "a", "pretrain__enabled": False}, "a", BART_BASE),
        ({"pretrain__base_model": "a", "summarizer__base_model": "b"}, "a", "b"),
    ],
)
def test_either_section_names_the_base_model(values, pretrained, trained):
    settings = as_a_step_gets(**values)
    assert (settings.pretrain.base_model, settings.summarizer.base_model) == (pretrained, trained)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("bart", {"pretrain__revision": "v1"}, None),
        ("roberta", {}, None),
        ("led", {}, None),
        ("t5", {}, "mask token"),
        ("llama", {}, "mask token"),
        ("bart", {"summarizer__lora": True}, "LoRA"),
        ("bart", {"pretrain__base_model": "another"}, "another model"),
    ],
)
def test_pretraining_is_skipped_with_its_reason(folders, name, values, reason):
    settings = as_a_step_gets(summarizer__base_model=name, **values)
    found = why_no_pretraining(settings.pretrain, settings.summarizer, family_of(folders[name]))
    assert reason in found if reason else found is None


@pytest.mark.parametrize(
    "change", [{"model_type": "mbart"}, {"activation_function": "swish"}, {"eos_token_id": 1}]
)
def test_the_tuned_back_end_takes_only_the_layout_that_it_was_written_for(
    folders, tmp_path, change
):
    assert family_of(folders["bart"]).name == "bart"
    assert family_of(changed(folders["bart"], tmp_path / "it", **change)).name == "encoder-decoder"


@pytest.mark.parametrize(
    ("name", "config", "settings", "message"),
    [
        ("bert", {}, {}, "is of type bert"),
        ("roberta", {}, {"lora": True}, "Set lora to false"),
        ("t5", {}, {"precision": "fp16"}, "overflow in fp16"),
        ("llama", {}, {"lora_targets": ["q_proj", "query"]}, "has no linear layer query"),
        ("llama", {}, {"lora_targets": ["lm_head"]}, "has no linear layer lm_head"),
        ("llama", {"quantization_config": {"bits": 4}}, {}, "is quantized"),
        ("gpt2", {"n_positions": 20}, {}, "too few positions"),
        ("llama", {"model_type": "new", "auto_map": {"AutoConfig": "own.It"}}, {}, "own code"),
    ],
)
def test_what_cannot_train_is_refused_first(folders, tmp_path, name, config, settings, message):
    folder = changed(folders[name], tmp_path / "model", **config)
    with pytest.raises(InputError, match=message):
        check_base_models(SummarizerSettings(base_model=str(folder), **settings))


def test_a_model_without_a_tokenizer_is_refused(folders, tmp_path):
    shutil.copytree(folders["t5"], tmp_path / "t5", ignore=shutil.ignore_patterns("spiece.*"))
    check_base_models(SummarizerSettings(base_model=str(folders["t5"])))
    with pytest.raises(InputError, match="has no tokenizer"):
        check_base_models(SummarizerSettings(base_model=str(tmp_path / "t5")))


def test_a_hub_snapshot_is_named_by_its_repository_and_commit(tmp_path):
    snapshot = tmp_path / "models--google--flan-t5-small" / "snapshots" / ("a" * 40)
    assert name_of(snapshot) == ("google/flan-t5-small", "a" * 40)


def pickled(folder, target):
    shutil.copytree(folder, target, ignore=shutil.ignore_patterns("*.safetensors"))
    return AutoModelForSeq2SeqLM.from_pretrained(folder).state_dict()


@pytest.mark.parametrize("shards", [1, 2])
def test_the_error_names_the_command_that_converts_bin_weights(folders, tmp_path, shards):
    old, new = tmp_path / "old", tmp_path / "new"
    weights = pickled(folders["bart"], old)
    files = [f"pytorch_model-0000{n}-of-00002.bin" for n in (1, 2)]
    files = files if shards == 2 else ["pytorch_model.bin"]
    index = {name: files[number % shards] for number, name in enumerate(weights)}
    for file in files:
        torch.save({name: weights[name] for name in index if index[name] == file}, old / file)
    if shards == 2:
        content = json.dumps({"metadata": {}, "weight_map": index})
        (old / "pytorch_model.bin.index.json").write_text(content)
    with pytest.raises(InputError, match=f"radsum convert {old} FOLDER"):
        find_base_model(str(old))
    assert CliRunner().invoke(convert, [str(old), str(new)]).exit_code == 0
    check_base_models(SummarizerSettings(base_model=str(new)))
    converted = AutoModelForSeq2SeqLM.from_pretrained(new, use_safetensors=True)
    torch.testing.assert_close(converted.state_dict(), weights, atol=0, rtol=0)
    assert converted.lm_head.weight is converted.model.shared.weight
    assert "exists already" in str(CliRunner().invoke(convert, [str(old), str(new)]).exception)


def test_a_pickle_with_more_than_tensors_is_not_converted(folders, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    pickled(folders["bart"], old)
    tensors = load_file(folders["bart"] / "model.safetensors")
    torch.save(tensors | {"other": tmp_path}, old / "pytorch_model.bin")
    result = CliRunner().invoke(convert, [str(old), str(new)])
    assert "something other than tensors" in str(result.exception)
    assert [path.name for path in tmp_path.iterdir()] == ["old"]
