"""Retrain, check and promote models that draft a radiology report's impression."""

import importlib
import os
from typing import TYPE_CHECKING

# These libraries report usage by default, and read the switch when they are imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# On a GPU, transformers would download kernels from its hub and run them.
os.environ.setdefault("USE_HUB_KERNELS", "NO")
# By default torch's idle threads spin for milliseconds, on cores that other programs need.
os.environ.setdefault("GOMP_SPINCOUNT", "0")

__all__ = ["InputError", "Model", "RadsumError", "Report", "load", "run", "summarize", "versions"]

if TYPE_CHECKING:
    from .api import InputError, Model, RadsumError, Report, load, run, summarize, versions
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(".api", __name__), name)

    def __dir__() -> list[str]:
        return __all__
