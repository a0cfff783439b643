import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import radsum

ROOT = Path(__file__).parents[2]
HEAVY = {"boto3", "great_expectations", "kfp", "mlflow", "nltk", "pandas", "torch", "transformers"}


def test_the_wheel_holds_the_whole_package_under_one_name(tmp_path):
    source = tmp_path / "source"
    caches = shutil.ignore_patterns("__pycache__")
    for folder in ("radsum", "components", "pipelines"):
        shutil.copytree(ROOT / folder, source / folder, symlinks=True, ignore=caches)
    for file in (ROOT / "pyproject.toml", *ROOT.glob("*.md")):
        shutil.copy(file, source)
    expected = {
        f"radsum/{path.relative_to(source).as_posix().removeprefix('radsum/')}"
        for path in source.glob("*/**/*")
        if path.is_file()
    }
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)  # The wheel is made from the sdist.
    names = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    assert {name for name in names if ".dist-info/" not in name} == expected
    assert "radsum/pipelines/dag.py" in expected


def test_the_command_and_the_api_import_nothing_heavy(tmp_path):
    code = "import sys, radsum.cli.main; radsum.run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert not HEAVY & set(loaded.split())


def test_every_public_name_exists():
    assert all(callable(getattr(radsum, name)) for name in radsum.__all__)
    assert not hasattr(radsum, "absent")
