"""A real RADSUM_HOME with very small models, as a release trained it, and what they drafted.

At a release, `python tests/released_store.py` adds that release's to tests/released/. The older
ones are never written again. 0.2.0's has stand-in models, and is a line for each file and row.
"""

import getpass
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import radsum
from radsum.data.dataset import report_fields
from radsum.data.sample.reports import sample_reports

RELEASED = Path(__file__).with_name("released")
EXPECTED = "expected.json"
# Records hold absolute paths under their digests, so every machine writes in the same place.
FOLDER = Path("/tmp/radsum-release")
SHAPE = {
    **dict.fromkeys(("d_model", "encoder_ffn_dim", "decoder_ffn_dim"), 32),
    **dict.fromkeys(("hidden_size", "intermediate_size"), 16),
    "max_position_embeddings": 160,
}
FAMILIAR = 8  # On the other reports a tiny model's beams tie, and the processor decides.
NEW_REPORTS = [
    *(
        {"findings": r.findings, "background": r.background}
        for r in sample_reports("narrative", FAMILIAR, 7)
    ),
    {"findings": "Large left pneumothorax. The heart is normal."},
    {"findings": "The liver has a 3 cm mass. No ascites."},
]


def unpack(path, home):
    """Into a home that has an empty MLflow database. Gives what the release printed, if kept."""
    if path.suffix == ".xz":
        with tarfile.open(path) as archive:
            archive.extractall(home, filter="data")
        return json.loads((home / EXPECTED).read_text())
    with closing(sqlite3.connect(home / "mlflow.db")) as database, database:
        for item in map(json.loads, path.read_text().replace("<home>", str(home)).splitlines()):
            if "file" in item:
                (home / item["file"]).parent.mkdir(parents=True, exist_ok=True)
                (home / item["file"]).write_text(item["text"])
            else:
                table, row = item["table"], item["row"]
                query = f"INSERT INTO {table} ({','.join(row)}) VALUES ({','.join('?' * len(row))})"
                database.execute(query, list(row.values()))
    return None


def drafts_of(model, rows):
    """Each report's draft, and the summarizer's own first beam, which no rule has mended."""
    reports = [radsum.Report(str(n), **each) for n, each in enumerate(rows)]
    beams = [each["stages"]["beam"] for each in model.bundle.trace(reports[:FAMILIAR])]
    return {"drafts": list(model.summarize(reports)), "beams": beams}


def small_settings():
    import transformers
    from tiny import tiny_settings

    settings = tiny_settings(FOLDER / "base")
    for folder in sorted((FOLDER / "base").iterdir()):
        config = transformers.AutoConfig.from_pretrained(folder)
        config.update({name: size for name, size in SHAPE.items() if name in config.to_dict()})
        getattr(transformers, config.architectures[0])(config).save_pretrained(folder)
    for name, section in settings.items():
        if "base_model" in section and name != "pretrain":
            section["input_tokens"] = SHAPE["max_position_embeddings"]
    settings["summarizer"] |= {"epochs": 60, "learning_rate": 6e-3}
    return settings


def write_reports(name, reports):
    (FOLDER / name).write_text("".join(json.dumps(report_fields(r)) + "\n" for r in reports))
    return name


def command(*arguments):
    script = Path(sys.executable).with_name("radsum")
    return subprocess.check_output([script, *arguments], cwd=FOLDER, text=True)


def fill():
    """Two versions, and each kind of ledger entry, through the commands that a team uses."""
    reports = list(sample_reports("narrative", 100, 0))
    data = {
        "sources": {"a": write_reports("a.jsonl", reports)},
        "corpus": [write_reports("corpus.jsonl", sample_reports("structured", 10, 0))],
    }
    lenient = {"approval": "manual", "min_reports": 5, "baseline_lead": -1, "least_margin": 1}
    config = small_settings() | {"data": data, "promotion": lenient}
    (FOLDER / "config.yaml").write_text(json.dumps(config))
    command("run", "config.yaml")
    command("promote", "1", "--force", "--reason=Approved.")
    command(
        "run", "config.yaml", "--set=ensemble.decoding.beams=2", "--set=promotion.min_reports=99"
    )
    command("promote", "2", "--force", "--reason=Needed.")
    command("promote", "2", "--reset-anchor", "--reason=Accepted.")
    for action in ("rollback", "release", "hold"):
        command(action, "--reason=Asked.")
    excluded = sorted({each.patient_id for each in reports[:3]})
    command("exclude", "--force", *(f"--patient={each}" for each in excluded))
    command("audit")
    listing = json.loads(command("models", "--parts", "--json"))
    return {"reports": NEW_REPORTS, "excluded": excluded, "models": listing}


def pack(home, path):
    with closing(sqlite3.connect(home / "mlflow.db")) as database:
        database.execute("VACUUM")
    files = [home / EXPECTED, home / "mlflow.db", *home.glob("workspace/**/*")]
    files += home.glob("artifacts/**/*")
    # Like names lie together, so that a file's second copy costs nothing.
    files = sorted(filter(Path.is_file, files), key=lambda file: file.parts[::-1])
    places = (sys.prefix, Path(radsum.__file__).parents[1], RELEASED, f"{Path.home()}/")
    private = [*map(str, places), f"{getpass.getuser()}@{socket.gethostname()}"]
    for file in files:
        assert not [each for each in private if each.encode() in file.read_bytes()], file
    with tarfile.open(path, "x:xz", preset=9) as archive:
        for file in files:
            entry = tarfile.TarInfo(file.relative_to(home).as_posix())
            entry.size = file.stat().st_size
            with file.open("rb") as content:
                archive.addfile(entry, content)


if __name__ == "__main__":
    import conftest  # noqa: F401  It keeps the developer's own stores out of reach.

    home, target = FOLDER / "home", RELEASED / f"{version('radsum')}.tar.xz"
    if target.exists():
        sys.exit(f"{target} is there already. Raise radsum's version, and install it again.")
    FOLDER.mkdir(mode=0o700)
    try:
        # MLflow notes the path of the code that logs a model.
        shutil.copytree(Path(radsum.__file__).parent, FOLDER / "package" / "radsum")
        os.environ.update(
            RADSUM_HOME=str(home), RADSUM_ACTOR="release", PYTHONPATH=str(FOLDER / "package")
        )
        expected = fill() | drafts_of(radsum.load(), NEW_REPORTS)
        (home / EXPECTED).write_text(json.dumps(expected, indent=1))
        pack(home, target)
    finally:
        shutil.rmtree(FOLDER)
