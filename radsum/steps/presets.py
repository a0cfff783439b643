"""Named settings, as plain data in the shape of a config file."""

from typing import Any

SAMPLE_PRESET = "sample"  # `--sample` applies it before any other.

PRESETS: dict[str, dict[str, Any]] = {
    "ibm-2021": {},
    "elirf-2023": {},
    SAMPLE_PRESET: {},
}
