"""`radsum init`."""

import re

import pytest
from click.testing import CliRunner

from radsum.cli.training.init import init
from radsum.runs.config.layers import Layer, build_config, config_layer, preset_layer
from radsum.runs.config.presets import PRESETS
from radsum.runs.config.template import config_template, every_setting

SOURCES = {"main": "/data/a: b #c.csv"}
ONLY_A_SOURCE = Layer("test", {"data": {"sources": SOURCES}})


@pytest.fixture
def layer(tmp_path):
    def read(text):
        (tmp_path / "radsum.yaml").write_text(text)
        return config_layer(tmp_path / "radsum.yaml")

    return read


@pytest.mark.parametrize("preset", [None, *PRESETS])
def test_it_sets_nothing_but_the_source(layer, preset):
    printed = CliRunner().invoke(init, ["--source", f"main={SOURCES['main']}"]).stdout
    assert layer(printed).values == ONLY_A_SOURCE.values
    under = [preset_layer(preset)] if preset else []
    assert build_config([*under, layer(printed)]) == build_config([*under, ONLY_A_SOURCE])


def test_with_every_line_uncommented_it_gives_the_defaults(layer):
    body = config_template(SOURCES).partition("\n\n")[2]
    uncommented = layer(re.sub(r"(?m)^# ", "", body))
    assert uncommented.values["cluster"]["trainer"]["runtime"] == "torch-distributed"
    assert uncommented.values["summarizer"]["warmup"] == 0.05
    assert uncommented.values["summarizer"]["learning_rate"] is None  # It follows the base model.
    assert build_config([uncommented]).model_dump() == build_config([ONLY_A_SOURCE]).model_dump()


def test_settings_of_an_unset_section_are_shown_and_internal_ones_are_not():
    keys = {setting.key for setting in every_setting()}
    assert "cluster.webhook.secret.key" in keys
    assert "data.read.keep" not in keys


def test_a_bad_source_name_is_refused():
    result = CliRunner().invoke(init, ["--source", "a b=reports.csv"])
    assert "a source's name" in str(result.exception)
    assert not result.stdout


def test_every_setting_has_a_description():
    lacking = [each.key for each in every_setting() if not each.description]
    assert lacking == []
