from dataclasses import replace

import pytest
from jobs import REPORTS, Jobs
from tiny_families import FAMILIES

from radsum.training.export.models import export_summarizer
from radsum.training.spec import MODEL_FOLDER


@pytest.fixture(scope="session")
def bases(tmp_path_factory):
    return {name: make(tmp_path_factory.mktemp(name)) for name, make in FAMILIES.items()}


@pytest.fixture(scope="session")
def learned(bases, tmp_path_factory):
    """Each family's folder, trained until it writes sentences. Llama's is a LoRA adapter."""
    root = tmp_path_factory.mktemp("learned")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RADSUM_WORKSPACE", str(root / "workspace"))
        for name, base in bases.items():
            Jobs(base, root).run(name, lora=name == "llama", learning_rate=1e-2, epochs=9)
    return {name: root / name / MODEL_FOLDER for name in bases}


@pytest.fixture
def export(tmp_path):
    def export(trained, name="export", patients=5):
        """As if that many patients had had each report."""
        copies = [(report, number) for number in range(patients) for report in REPORTS]
        reports = [replace(each, id=f"{each.id}{number}", patient_id="") for each, number in copies]
        export_summarizer(trained, tmp_path / name, reports, 512, tmp_path)
        return tmp_path / name

    return export


@pytest.fixture(autouse=True)
def _own_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("RADSUM_WORKSPACE", str(tmp_path / "workspace"))
