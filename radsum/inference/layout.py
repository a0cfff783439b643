"""What a bundle holds, and where."""

from typing import Literal

from ..schema import Frozen
from .settings import EnsembleSettings

MANIFEST_FILE = "manifest.json"
PREDICTOR_FOLDER = "predictor"
READER_FOLDER = "reader"
WRITER_FOLDER = "writer"
ROUTER_FOLDER = "router"
SUMMARIZERS_FOLDER = "summarizers"
# In each summarizer's folder, beside its weights:
HABITS_FILE = "habits.json"
FAMILIARITY_FILE = "familiarity.json"
STYLE_FILE = "style.npz"


class Manifest(Frozen):
    format: Literal[1] = 1
    sources: tuple[str, ...]  # In the order of the router's classes; without "unknown".
    use_background: bool
    settings: EnsembleSettings
