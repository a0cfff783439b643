"""Each family on two ranks. Starting DeepSpeed is the cost, so one pair trains them all."""

import os
import subprocess
import sys
from itertools import product

import pytest
import tiny_families
from jobs import PAIRS, RANKS, Jobs
from stock_families import Stock

from radsum.inference.backends.generator import load_generator
from radsum.inference.backends.settings import DecodingSettings
from radsum.training.spec import MODEL_FOLDER, RESULT_FILE, Fitted

FAMILIES = ("t5", "pegasus", "led", "llama")
CASES = list(product(FAMILIES, (2, 3)))
ROWS = PAIRS[-24:]
SETTINGS = {"rows": ROWS, "epochs": 1.5, "learning_rate": 3e-3}


@pytest.fixture(scope="module")
def root(learned, tmp_path_factory):
    """Every job on two ranks is stopped at its second step, and then resumed."""
    root, folders = tmp_path_factory.mktemp("ranks"), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RADSUM_WORKSPACE", str(root / "workspace"))
        for family in FAMILIES:
            jobs, settings = Jobs(learned[family], root), SETTINGS | {"lora": family == "llama"}
            fitted = jobs.run(family, **settings)
            (root / family / RESULT_FILE).write_text(fitted.model_dump_json())
            for stage in (2, 3):
                zero = {"zero_stage": stage, "activation_checkpointing": stage == 3}
                folders.append(jobs.prepare(f"{family}{stage}", **settings, **zero)[1])
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={RANKS}"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [*launcher, *meeting, tiny_families.__file__, *folders]
    subprocess.run(command, check=True, timeout=900, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    return root


@pytest.mark.parametrize(("family", "stage"), CASES)
def test_it_resumes_matches_one_process_and_drafts_as_generate_does(root, export, family, stage):
    alone, together = (
        Fitted.model_validate_json((root / name / RESULT_FILE).read_text())
        for name in (family, f"{family}{stage}")
    )
    assert 0 < together.resumed_at < together.steps
    assert abs(alone.after["loss"] - alone.before["loss"]) > 0.02
    assert together.last_loss == pytest.approx(alone.last_loss, abs=2e-4)
    assert together.after["loss"] == pytest.approx(alone.after["loss"], abs=2e-4)

    trained = root / f"{family}{stage}" / MODEL_FOLDER
    stock, exported = Stock(trained), export(trained)
    assert stock.loss(ROWS[-8:]) == pytest.approx(alone.after["loss"], abs=2e-4)
    texts = [findings for findings, _ in PAIRS[:3]]
    settings = DecodingSettings(
        beams=3, margin=None, max_tokens=30, no_repeat_ngram=0, length_penalty=0
    )
    stock.assert_same_drafts(
        load_generator(exported).decode(texts, settings), texts, exported, settings
    )
