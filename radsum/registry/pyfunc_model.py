"""The ensemble as MLflow loads it. A copy lies in every version, and needs no radsum installed."""

import importlib.machinery
import importlib.util
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

FILES = "files"
RECORD = "record.json"
VERSION = "version.txt"
_CHUNK = 256
_TEXTS = ("findings", "background", "addendum", "modality", "body_part")


class Drafter:
    def __init__(self, root: Path) -> None:
        digests = _load(root / "digests.py")
        if (
            digests.folder_digest(root / FILES)
            != json.loads((root / RECORD).read_bytes())["digest"]
        ):
            raise ValueError("The model's files don't match its digest. Run `radsum audit`.")
        self._bundle = _load(root / FILES / "bundle.py").load_bundle(root / FILES)
        self._version = int((root / VERSION).read_text()) if (root / VERSION).exists() else None

    def draft(self, given: Any) -> list[dict[str, Any]]:
        """One row for each of a DataFrame's or a list's, with `error` where it has no findings."""
        reports = [_report(row, number) for number, row in enumerate(rows_of(given), 1)]
        usable = [report for report in reports if report.findings.strip()]
        drafts = (
            draft
            for start in range(0, len(usable), _CHUNK)
            for draft in self._bundle.summarize(usable[start : start + _CHUNK])
        )
        return [
            (next(drafts) if report.findings.strip() else {"id": report.id, "error": "no findings"})
            | {"model_version": self._version}
            for report in reports
        ]


def rows_of(given: Any) -> Any:
    """MLflow's scoring server passes a DataFrame, or rows or columns of numpy arrays."""
    if hasattr(given, "to_dict"):
        return given.astype(object).where(given.notna(), None).to_dict("records")
    given = _plain(given)
    if not isinstance(given, Mapping):
        return given
    if all(isinstance(column, list) for column in given.values()):
        return [dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)]
    return [given]


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _report(row: object, number: int) -> SimpleNamespace:
    if not isinstance(row, Mapping) or "findings" not in row:
        raise ValueError(f"Row {number} needs `findings`, and may have `id` and `background`.")
    texts = {name: row.get(name) or "" for name in _TEXTS}
    if not all(isinstance(text, str) for text in texts.values()):
        raise ValueError(f"Row {number}: {', '.join(_TEXTS)} must be text.")
    name = next((row[key] for key in ("id", "study_id") if row.get(key) is not None), number)
    findings = "\n".join(filter(None, (texts["findings"], texts["addendum"])))
    return SimpleNamespace(id=str(name), **texts | {"findings": findings})


def _load(path: Path) -> ModuleType:
    # From source, so that no bytecode outside the digest is read or written.
    name = f"radsum_{path.stem}"
    module = sys.modules[name] = importlib.util.module_from_spec(
        importlib.machinery.ModuleSpec(name, None)
    )
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module


def _serve() -> None:
    from mlflow.models import set_model
    from mlflow.pyfunc.model import PythonModel

    class EnsembleModel(PythonModel):
        _skip_type_hint_validation = True
        _drafter: Drafter

        def load_context(self, context: Any) -> None:
            self._drafter = Drafter(Path(__file__).parent)

        # MLflow would make a signature of any annotation here.
        def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
            return self._drafter.draft(model_input)

    set_model(EnsembleModel())


if not __package__:  # MLflow runs this file alone; radsum imports it only for its names.
    _serve()
