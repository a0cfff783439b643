import pytest
from sites import MARKER, Site

from radsum.components.wire import encode
from radsum.errors import InputError
from radsum.runs.config.layers import build_settings, config_layer, override_layer, preset_layer
from radsum.runs.config.presets import PRESETS
from radsum.runs.config.settings import RunSettings

SOURCE = override_layer("data.sources.a", "a.jsonl")


def config(tmp_path, text):
    (tmp_path / "run.yaml").write_text(text)
    return config_layer(tmp_path / "run.yaml")


def test_later_layers_win_and_keep_the_rest_of_a_section(tmp_path):
    file = config(tmp_path, "summarizer: {epochs: 2, learning_rate: 1e-5}")
    settings = build_settings([file, SOURCE, override_layer("summarizer.epochs", 3)])
    assert (settings.summarizer.epochs, settings.summarizer.learning_rate) == (3, 1e-5)


def test_a_configs_paths_are_relative_to_it(tmp_path):
    text = "data: {sources: {a: a.csv, b: /b.csv, c: 's3://x/c.csv'}, corpus: [notes]}"
    data = build_settings([config(tmp_path, text)]).data
    assert data.sources == {"a": str(tmp_path / "a.csv"), "b": "/b.csv", "c": "s3://x/c.csv"}
    assert data.corpus == (str(tmp_path / "notes"),)
    text = "{reader: {examples: own.csv}, promotion: {cases: own.jsonl}}"
    settings = build_settings([config(tmp_path, text), SOURCE])
    assert settings.reader.examples == str(tmp_path / "own.csv")
    assert settings.promotion.cases == str(tmp_path / "own.jsonl")


@pytest.mark.parametrize("name", PRESETS)
def test_presets_are_valid_and_survive_the_trip_to_a_step(name):
    settings = build_settings([preset_layer(name), SOURCE])
    assert RunSettings.model_validate_json(encode(settings)) == settings


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("summarizer.epoch", 1, "no setting summarizer.epoch. Did you mean summarizer.epochs?"),
        ("sumarizer.epochs", 1, "no setting sumarizer. Did you mean summarizer?"),
        ("beams", 1, "search.beams or ensemble.decoding.beams?"),
        ("ensemble.decoding.zzz", 1, "In its place there are: beams, "),
        ("summarizer.epochs", -1, "summarizer.epochs: Input should be greater than 0"),
        ("data.tests.b", "b.csv", "the test set 'b' has no source"),
    ],
)
def test_a_bad_setting_is_named_with_its_origin(key, value, message):
    with pytest.raises(InputError) as caught:
        build_settings([SOURCE, override_layer(key, value)])
    assert message in str(caught.value)
    assert str(caught.value).startswith(f"--set {key}: ")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"seed: 1\nnote: [{MARKER}: a: b", "line 2"),
        (f"- {MARKER}", "a mapping of sections"),
        (f"a: &{MARKER} [1]\nb: *{MARKER}", "aliases"),
        (f"seed: !!python/name:{MARKER} ''", "not valid YAML"),
        ("#" * 70_000, "at most"),
    ],
    ids=["syntax", "list", "alias", "tag", "size"],
)
def test_a_bad_config_is_refused_without_quoting_it(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as caught:
        config(tmp_path, text)
    assert "run.yaml" in str(caught.value)
    assert MARKER not in str(caught.value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--source NAME=PATH"),
        (["reports.json"], "a config is a .yaml file"),
        (["absent.yaml"], "absent.yaml: No such file"),
        (["--source", "reports.json"], "write it as --source NAME=PATH"),
        (["--source", "a=x.csv", "--source", "a=y.csv"], "given twice"),
        (["--source", "a=absent.csv"], "absent.csv"),
        (["--sample", "--preset", "ibm"], "ibm-2021"),
        (["--sample", "--set", "pretrain.base_model=."], "has no config.json"),
    ],
)
def test_a_bad_command_stops_before_any_run_is_opened(tmp_path, arguments, message):
    site = Site(tmp_path, {})
    assert message in site.radsum("run", *arguments, code=2).stderr
    assert not (site.home / "mlflow.db").exists()
