"""One node of a training that spans machines: `python -m radsum.training.node PREFIX`.

The machines share no disk, so the job comes from the workspace and the model goes back there.
torchrun finds its peers by the PET_* variables that Kubeflow Trainer sets.
"""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from ..errors import RadsumError
from ..failure import safe_error
from ..storage.workspace import Workspace, open_workspace
from .spec import FAILURE_FILE, METRICS_FILE, MODEL_FOLDER, RESULT_FILE, SPEC_FILE, TrainSpec

INPUT, OUTPUT = "input/", "output/"
_START_FOLDER = "start"
_REPORT_SECONDS = 30


def send_spec(workspace: Workspace, prefix: str, spec: TrainSpec, folder: Path) -> None:
    for source, subfolder in ((folder, INPUT), (spec.start, f"{INPUT}{_START_FOLDER}/")):
        for path in filter(Path.is_file, source.iterdir()):
            workspace.upload(path, prefix + subfolder + path.name)
    workspace.write(prefix + INPUT + SPEC_FILE, spec.model_dump_json().encode())


def fetch(workspace: Workspace, prefix: str, folder: Path) -> None:
    for key in workspace.list(prefix):
        workspace.download(key, folder / key.removeprefix(prefix))


def train_node(prefix: str, folder: Path) -> int:
    workspace = open_workspace()

    def send(pattern: str) -> None:
        for path in filter(Path.is_file, folder.glob(pattern)):
            workspace.upload(path, prefix + OUTPUT + path.relative_to(folder).as_posix())

    fetch(workspace, prefix + INPUT, folder)
    spec = TrainSpec.model_validate_json((folder / SPEC_FILE).read_text())
    here = spec.model_copy(update={"start": folder / _START_FOLDER})
    (folder / SPEC_FILE).write_text(here.model_dump_json())
    torchrun = [sys.executable, "-m", "torch.distributed.run"]
    with subprocess.Popen([*torchrun, "-m", f"{__package__}.worker", str(folder)]) as agent:
        signal.signal(signal.SIGTERM, lambda *_: agent.terminate())  # Its ranks then save.
        while agent.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                agent.wait(_REPORT_SECONDS)
            with suppress(RadsumError):  # The curve is not worth the training.
                send(METRICS_FILE)
    # Only rank zero's node has a model and a result.
    for pattern in (FAILURE_FILE.format(rank="*"), f"{MODEL_FOLDER}/**/*", RESULT_FILE):
        send(pattern)
    return 1 if agent.returncode else 0


def main() -> None:
    try:
        with tempfile.TemporaryDirectory() as folder:
            sys.exit(train_node(sys.argv[1], Path(folder)))
    except Exception as error:
        sys.exit(f"Node {os.environ.get('PET_NODE_RANK')}: {safe_error(error)}")


if __name__ == "__main__":
    main()
