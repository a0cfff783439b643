"""Runs small trainings on synthetic reports: in this process, in another, or under torchrun."""

import subprocess
import sys

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from radsum.data.sample.reports import sample_reports
from radsum.training.batching.rows import write_rows
from radsum.training.launch import run_training
from radsum.training.settings.parts import SummarizerSettings
from radsum.training.spec import (
    MODEL_FOLDER,
    RESULT_FILE,
    SPEC_FILE,
    TRAIN_FILE,
    VALIDATION_FILE,
    Fitted,
    Summarize,
    TrainSpec,
)

REPORTS = sample_reports("narrative", 40, 1)
PAIRS = [(report.findings, report.impression) for report in REPORTS]
CHECKPOINT = "checkpoints/test/state.safetensors"
RANKS = min(2, torch.cuda.device_count()) or 2
SETTINGS = {
    "epochs": 2,
    "batch_size": 7,  # No number of ranks or microbatches here divides it.
    "learning_rate": 3e-4,
    "dropout": 0,
    "precision": "fp32",
    "processes": 1,
}
SIGNALLED_TRAINING = """
import os, sys
from pathlib import Path
from radsum.training.spec import SPEC_FILE, TrainSpec
from radsum.training.launch import run_training

def signal_once(values, step):
    if step == 6 and "loss" in values:
        ranks = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
        os.kill(int(ranks[-1]) if ranks else os.getpid(), int(sys.argv[2]))

folder = Path(sys.argv[1])
run_training(TrainSpec.model_validate_json((folder / SPEC_FILE).read_text()), folder, signal_once)
"""


def torchrun(*arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={RANKS}"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*launcher, *meeting, *arguments], check=True)


class Jobs:
    def __init__(self, start, root):
        self.start, self.root = start, root

    def prepare(self, name, objective=None, rows=PAIRS, **settings):
        folder = self.root / name
        folder.mkdir()
        write_rows(folder / TRAIN_FILE, rows[:-8])
        write_rows(folder / VALIDATION_FILE, rows[-8:])
        objective = objective or Summarize(settings=SummarizerSettings(**SETTINGS | settings))
        spec = TrainSpec(objective=objective, start=self.start, seed=0, checkpoint_key=CHECKPOINT)
        (folder / SPEC_FILE).write_text(spec.model_dump_json())
        return spec, folder

    def run(self, name, *arguments, **settings):
        return run_training(*self.prepare(name, *arguments, **settings), lambda values, step: None)

    def run_until(self, signal, name, **settings):
        """In another process, whose last rank gets the signal at the sixth step."""
        _, folder = self.prepare(name, **settings)
        command = [sys.executable, "-c", SIGNALLED_TRAINING, folder, str(signal.value)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    def torchrun(self, name, **settings):
        _, folder = self.prepare(name, **settings)
        torchrun("-m", "radsum.training.worker", folder)
        return Fitted.model_validate_json((folder / RESULT_FILE).read_text())

    def logits(self, name):
        """From the saved model, reloaded by transformers alone."""
        folder = self.root / name / MODEL_FOLDER
        model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32)
        findings, impression = PAIRS[0]
        inputs = AutoTokenizer.from_pretrained(folder)(
            findings, text_target=impression, return_tensors="pt"
        )
        return model(**inputs).logits.detach()
