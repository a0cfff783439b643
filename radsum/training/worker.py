"""One rank of a training: `torchrun ... -m radsum.training.worker FOLDER`."""

import json
import os
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

from ..failure import safe_error
from .spec import FAILURE_FILE, METRICS_FILE, RESULT_FILE, SPEC_FILE, TrainSpec

FOLLOW_PARENT = "--follow-parent"


def train_rank(folder: Path) -> None:
    from torch import distributed

    from .loop import Training

    def record(values: Mapping[str, float], step: int) -> None:
        with (folder / METRICS_FILE).open("a") as metrics:
            metrics.write(json.dumps([values, step]) + "\n")

    spec = TrainSpec.model_validate_json((folder / SPEC_FILE).read_text())
    fitted = Training(spec, folder, record, distributed=True).run()
    if os.environ["RANK"] == "0":
        (folder / RESULT_FILE).write_text(fitted.model_dump_json())
    distributed.barrier()


def _exit_with_parent() -> None:
    """The parent holds this pipe open, so even its SIGKILL leaves no rank behind."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    folder = Path(sys.argv[1])
    if FOLLOW_PARENT in sys.argv:
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        train_rank(folder)
    except Exception as error:
        safe = safe_error(error)
        (folder / FAILURE_FILE.format(rank=os.environ.get("RANK", 0))).write_text(str(safe))
        if FOLLOW_PARENT not in sys.argv:
            print(safe, file=sys.stderr, flush=True)
        os._exit(safe.exit_code)
    # Gloo's threads can abort the interpreter while it shuts down.
    os._exit(0)


if __name__ == "__main__":
    main()
