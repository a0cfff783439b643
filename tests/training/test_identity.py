import subprocess
import sys

from radsum.runs.fitting import TRAINING_CODE

LOADED = "import sys, radsum.training.objectives.tasks; print(*sys.modules)"
SERVES_ONLY = {"models/runtime.py"}


def test_a_trainings_identity_covers_all_the_model_code_that_it_loads():
    names = subprocess.check_output([sys.executable, "-c", LOADED], text=True).split()
    files = {
        name.removeprefix("radsum.").replace(".", "/") + ".py"
        for name in names
        if name.startswith("radsum.models.")
    }
    assert files - SERVES_ONLY == {path for path in TRAINING_CODE if path.startswith("models/")}
