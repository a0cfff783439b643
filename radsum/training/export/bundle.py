"""Writes a bundle: the exported models, what was learned about each source, and the code."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ...inference import loader
from ...inference.bundle import LOADER_FILE
from ...inference.familiarity import Familiarity
from ...inference.layout import FAMILIARITY_FILE, HABITS_FILE, MANIFEST_FILE, STYLE_FILE, Manifest
from ...inference.ranking.style import Style
from ...inference.read import Reader
from ...report import Report
from .habits import learn_habits

_PACKAGE = Path(__file__).parents[2]
CARRIED_CODE = ("inference", "cleaning.py", "errors.py", "report.py", "schema.py")


def write_code(bundle: Path, manifest: Manifest) -> None:
    """A version runs its own copy, so upgrading radsum never changes its impressions."""
    for name in CARRIED_CODE:
        source, target = _PACKAGE / name, bundle / loader.CODE_FOLDER / name
        if source.is_dir():
            shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)
    shutil.copy(loader.__file__, bundle / LOADER_FILE)
    (bundle / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2))


def write_source_knowledge(folder: Path, reports: Sequence[Report], reader: Reader) -> None:
    (folder / HABITS_FILE).write_text(learn_habits(reports, reader).model_dump_json())
    (folder / FAMILIARITY_FILE).write_text(Familiarity.learn(reports).model_dump_json())
    Style.learn(reports).save(folder / STYLE_FILE)
