"""A small store as a release wrote it, kept as text: a line for each file and each MLflow row.

At a release, `python tests/released_store.py` adds that release's to tests/released/. The older
ones are never written again.
"""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

from registry_kit import SCORES, SETTINGS, judge, offer, part, patient, prepare, step

from radsum.data.snapshot import store_lines
from radsum.inference import bundle, loader
from radsum.promotion import decisions as promotion
from radsum.promotion.gate.data import keep_test_impressions
from radsum.registry import registration
from radsum.registry.artifacts import write_pyfunc
from radsum.registry.lineage import graph as lineage
from radsum.registry.patients import CorpusIndex
from radsum.registry.refs import Candidate
from radsum.registry.store import Store
from radsum.report import Report
from radsum.runs.run import finish_run, start_run
from radsum.steps.register import register

RELEASED = Path(__file__).with_name("released")
HOME = "<home>"
TABLES = {
    "experiments": "name = 'radsum'",
    "runs": "true",
    "tags": "true",
    "params": "key LIKE 'input.%'",
    "registered_models": "true",
    "registered_model_tags": "true",
    "registered_model_aliases": "true",
    "model_versions": "true",
    "model_version_tags": "true",
}
CARRIED = """
class Ensemble:
    def __init__(self, folder):
        self.weights = (folder / "weights.bin").read_text()

    def summarize(self, reports):
        return [{"id": each.id, "impression": self.weights} for each in reports]
"""


def unpack(path, home):
    """Into a home that has an empty MLflow database."""
    with closing(sqlite3.connect(home / "mlflow.db")) as database, database:
        for item in map(json.loads, path.read_text().replace(HOME, str(home)).splitlines()):
            if "file" in item:
                (home / item["file"]).parent.mkdir(parents=True, exist_ok=True)
                (home / item["file"]).write_text(item["text"])
            else:
                table, row = item["table"], item["row"]
                query = f"INSERT INTO {table} ({','.join(row)}) VALUES ({','.join('?' * len(row))})"
                database.execute(query, list(row.values()))


def pack(home):
    items = [
        {"file": str(path.relative_to(home)), "text": path.read_text()}
        for path in sorted([*home.glob("workspace/**/*"), *home.glob("artifacts/**/*")])
        if path.is_file() and path.name != "card.md"  # Nothing reads a card.
    ]
    with closing(sqlite3.connect(home / "mlflow.db")) as database:
        database.row_factory = sqlite3.Row
        for table, wanted in TABLES.items():
            rows = database.execute(f"SELECT * FROM {table} WHERE {wanted}")
            items += [{"table": table, "row": dict(row)} for row in rows]
    return "".join(json.dumps(item) + "\n" for item in items).replace(str(home), HOME)


def fill(store):
    """Two ensembles, and each kind of ledger entry."""
    run = start_run(SETTINGS)
    step(run, "unchanged", lambda step: 7, code=[], settings={"epochs": 1.5}, inputs={"a": "b"})
    corpus = step(run, "corpus", lambda step: corpus_of(step, "c"), object)
    pretrained = part(run, "radsum-pretrained", "pretrained", trained_on=[corpus])
    first = ensemble(run, "one", "a", pretrained)
    second = ensemble(run, "two", "ab", pretrained)
    offer(first)
    offer(second, passed=False)
    offer(second, "manual")
    for anchor in (False, True):
        promotion.promote(store, second, judge(second), "Approved.", reset_anchor=anchor)
    promotion.rollback(store, "Worse.")
    for held in (False, True):
        promotion.set_hold(store, held, "Asked.")
    lineage.exclude(store, [("patient", patient("b"))])
    finish_run(run, None)


def corpus_of(step, name):
    corpus = store_lines([b'"Clear."\n'], step.store.workspace, step.scratch)
    with closing(CorpusIndex(step.store.workspace, step.scratch)) as index:
        index.add(Report("note", "Clear.", patient_id=patient(name)))
        index.save(corpus)
    return corpus


def ensemble(run, weights, patients, parent):
    dataset = prepare(run, patients)
    train = [dataset.sources["a"].train]
    parts = [part(run, "radsum-summarizer-a", weights, trained_on=train, parents=[parent])]

    def work(step):
        code = step.scratch / loader.CODE_FOLDER / "inference"
        code.mkdir(parents=True)
        (code / "model.py").write_text(CARRIED)
        (step.scratch / "weights.bin").write_text(weights)
        shutil.copy(loader.__file__, step.scratch / bundle.LOADER_FILE)
        return step.log_ensemble(step.scratch, parts=parts, dataset=dataset, trained_on=())

    candidate = step(run, "assemble", work, Candidate, inputs={"part": parts[0].digest})
    keep_test_impressions(Store.open().workspace, candidate, dataset, ["Kept."] * len(patients))
    return register(run, candidate, SCORES)


def write_pyfunc_without_our_path(folder):
    write_pyfunc(folder)
    text = (folder / "MLmodel").read_text()
    (folder / "MLmodel").write_text(text.replace(str(Path(registration.__file__).parent), ""))


if __name__ == "__main__":
    import conftest  # noqa: F401  It keeps the developer's own stores out of reach.

    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, RADSUM_HOME=folder, RADSUM_ACTOR="release"),
        patch.object(registration, "write_pyfunc", write_pyfunc_without_our_path),
    ):
        fill(Store.open())
        with (RELEASED / f"{version('radsum')}.jsonl").open("x") as file:
            file.write(pack(Path(folder).resolve()))
