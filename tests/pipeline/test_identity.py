import subprocess
import sys

from radsum.runs.identity import imported_files

LOADED = "import sys, radsum.training.objectives.tasks; print(*sys.modules)"


def test_a_trainings_identity_covers_every_module_that_its_task_loads():
    names = subprocess.check_output([sys.executable, "-c", LOADED], text=True).split()
    loaded = {
        name.removeprefix("radsum.").replace(".", "/") + ".py"
        for name in names
        if name.startswith(("radsum.training.", "radsum.inference."))
        and not any(other.startswith(f"{name}.") for other in names)
    }
    assert "training/architectures/dropout.py" in loaded
    assert loaded <= set(imported_files(["radsum.steps.train_summarizer"]))


def test_an_identity_covers_data_files():
    assert "evaluation/report/page.html.j2" in imported_files(["radsum.steps.evaluate"])


def test_the_gate_the_registry_and_the_commands_repeat_no_training():
    folders = {name.split("/")[0] for name in imported_files(["radsum.steps.train_summarizer"])}
    assert not folders & {"cli", "server", "promotion", "registry", "evaluation"}
