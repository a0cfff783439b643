"""The ensemble as MLflow loads it. A copy lies in every version, and needs no radsum installed."""

import importlib.machinery
import importlib.util
import inspect
import json
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

FILES = "files"
RECORD = "record.json"
VERSION = "version.txt"
_CHUNK = 256
_TEXTS = ("findings", "background", "addendum", "modality", "body_part", "source")
_TRACED = ("stages", "predicted", "added", "dropped", "candidates")


class Drafter:
    def __init__(self, root: Path) -> None:
        digests = _load(root / "digests.py")
        record = json.loads((root / RECORD).read_bytes())
        if digests.folder_digest(root / FILES) != record["digest"]:
            raise ValueError("The model's files don't match its digest. Run `radsum audit`.")
        self._bundle = _load(root / FILES / "bundle.py").load_bundle(root / FILES)
        self._is_control = _load(root / "holdout.py").is_control
        self._control = record["dataset"]["control"]
        self._version = int((root / VERSION).read_text()) if (root / VERSION).exists() else None

    def draft(self, given: Any) -> list[dict[str, Any]]:
        """One row for each of a DataFrame's or a list's, with `error` where it has no findings."""
        reports = [_report(row, number) for number, row in enumerate(rows_of(given), 1)]
        usable = [report for report in reports if report.findings.strip()]
        chunks = (usable[start : start + _CHUNK] for start in range(0, len(usable), _CHUNK))
        drafts = (draft for chunk in chunks for draft in self._drafts(chunk))
        return [
            (next(drafts) if report.findings.strip() else {"id": report.id, "error": "no findings"})
            | {"model_version": self._version}
            for report in reports
        ]

    def _drafts(self, reports: Sequence[SimpleNamespace]) -> list[dict[str, Any]]:
        rows = summarize_by_source(self._bundle, reports)
        for report, row in zip(reports, rows, strict=True):
            if "impression" in row:
                row["control"] = self._is_control(report, self._control)
        return rows


def summarize_by_source(bundle: Any, reports: Sequence[Any]) -> list[dict[str, Any]]:
    """A report that names its `source` gets that summarizer, and the rest go to the router."""
    places = defaultdict(list)
    for place, report in enumerate(reports):
        places[report.source].append(place)
    rows: dict[int, dict[str, Any]] = {}
    for source, own in places.items():
        chosen = [reports[place] for place in own]
        drafts = _with_source(bundle, chosen, source) if source else bundle.summarize(chosen)
        rows.update(zip(own, drafts, strict=True))
    return [rows[place] for place in range(len(reports))]


def source_error(source: str, *bundles: Any) -> str:
    """Why a report that names this source can't be drafted. It never repeats the name."""
    for bundle in bundles:
        if source and source not in bundle.sources:
            return f"its source is not one of the model's: {', '.join(bundle.sources)}"
    return ""


def _with_source(bundle: Any, reports: Sequence[Any], source: str) -> Any:
    if error := source_error(source, bundle):
        return [{"id": report.id, "error": error} for report in reports]
    if "source" in inspect.signature(bundle.summarize).parameters:
        return bundle.summarize(reports, source)
    traces = bundle.trace(reports, source)  # A version of 0.3.0 or earlier has no other way.
    return [{key: row[key] for key in row if key not in _TRACED} for row in traces]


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
    name = _identifier(row, "id", "study_id")
    findings = "\n".join(filter(None, (texts["findings"], texts["addendum"])))
    return SimpleNamespace(
        id=name or str(number),
        has_id=bool(name),
        patient_id=_identifier(row, "patient_id", "subject_id"),
        **texts | {"findings": findings},
    )


def _identifier(row: Mapping[str, Any], *keys: str) -> str:
    value = next((row[key] for key in keys if row.get(key) is not None), "")
    # pandas turns a column of whole numbers with a gap in it into floats.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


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
