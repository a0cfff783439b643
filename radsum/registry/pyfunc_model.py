"""The ensemble as MLflow loads it. A copy lies in every version, and needs no radsum installed."""

import importlib.machinery
import importlib.util
import json
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

FILES = "files"
RECORD = "record.json"
VERSION = "version.txt"
# The modules that are copied beside this one, each after those that it imports.
CARRIED = ("storage.digests", "data.holdout", "report", "inference.batch")
_TEXTS = ("findings", "background", "addendum", "modality", "body_part", "source")


class Drafter:
    def __init__(self, root: Path) -> None:
        digests, holdout, self._report, self._batch = (_load(root, name) for name in CARRIED)
        record = json.loads((root / RECORD).read_bytes())
        if digests.folder_digest(root / FILES) != record["digest"]:
            raise ValueError("The model's files don't match its digest. Run `radsum audit`.")
        self._bundle = _load(root / FILES, "bundle").load_bundle(root / FILES)
        self._is_control = partial(holdout.is_control, shares=record["dataset"]["control"])
        self._version = int((root / VERSION).read_text()) if (root / VERSION).exists() else None

    def draft(self, given: Any) -> list[dict[str, Any]]:
        """One row for each of a DataFrame's or a list's, with `error` where it has no findings."""
        rows = enumerate(rows_of(given), 1)
        reports = [self._report.Report(**_fields(row, number)) for number, row in rows]
        chunks = self._batch.draft_chunks(self._bundle, reports, self._version, self._is_control)
        return [row for chunk in chunks for _, row in chunk]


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


def _fields(row: object, number: int) -> dict[str, Any]:
    if not isinstance(row, Mapping) or "findings" not in row:
        raise ValueError(f"Row {number} needs `findings`, and may have `id` and `background`.")
    texts = {name: row.get(name) or "" for name in _TEXTS}
    if not all(isinstance(text, str) for text in texts.values()):
        raise ValueError(f"Row {number}: {', '.join(_TEXTS)} must be text.")
    name = _identifier(row, "id", "study_id")
    patient = _identifier(row, "patient_id", "subject_id")
    return texts | {"id": name or str(number), "has_id": bool(name), "patient_id": patient}


def _identifier(row: Mapping[str, Any], *keys: str) -> str:
    value = next((row[key] for key in keys if row.get(key) is not None), "")
    # pandas turns a column of whole numbers with a gap in it into floats.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _load(folder: Path, name: str) -> ModuleType:
    """From source, so that no bytecode outside the digest is read or written.

    The dotted name lets a relative import find a module that was loaded before.
    """
    path = folder / f"{name.rpartition('.')[2]}.py"
    spec = importlib.machinery.ModuleSpec(f"radsum_pyfunc.{name}", None)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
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
