"""Real ranks and real signals."""

import signal

import partly_frozen
import pytest
import torch
from jobs import CHECKPOINT, PAIRS, RANKS, SETTINGS, Jobs, torchrun
from tiny import tiny_bert

from radsum.storage.workspace import open_workspace
from radsum.training.settings.parts import RouterSettings
from radsum.training.spec import Classify

LONG = {"epochs": 10, "checkpoint_minutes": 0}


@pytest.fixture(scope="module")
def alone(bart, tmp_path_factory):
    """One process's result, which every other way of running must match."""
    root = tmp_path_factory.mktemp("alone")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RADSUM_WORKSPACE", str(root / "workspace"))
        jobs = Jobs(bart, root)
        return jobs.run("one", epochs=LONG["epochs"]), jobs.logits("one")


def assert_same_training(fitted, logits, alone):
    expected, expected_logits = alone
    assert expected.after["loss"] < expected.before["loss"] - 0.2
    assert fitted.last_loss == pytest.approx(expected.last_loss, abs=1e-4)
    assert fitted.after["loss"] == pytest.approx(expected.after["loss"], abs=1e-4)
    torch.testing.assert_close(logits, expected_logits, atol=2e-3, rtol=0)


@pytest.mark.parametrize(
    "settings",
    [
        {"zero_stage": 1, "accumulation": 2},
        # One example a microbatch, so the second rank has none for the fourth.
        {"zero_stage": 2, "microbatch_tokens": 1, "activation_checkpointing": True},
        {"zero_stage": 3, "microbatch_tokens": 300, "activation_checkpointing": True},
    ],
    ids=lambda settings: f"stage {settings['zero_stage']}",
)
def test_zero_matches_one_process(jobs, alone, settings):
    fitted = jobs.torchrun("zero", epochs=LONG["epochs"], **settings)
    assert_same_training(fitted, jobs.logits("zero"), alone)


def test_zero_trains_and_resumes_a_partly_frozen_model_and_only_rank_zero_holds_it():
    torchrun(partly_frozen.__file__)


def test_a_killed_run_resumes_to_the_same_loss_with_dropout_and_averaging(jobs):
    settings = {"dropout": 0.1, "keep": "average", **LONG}
    whole = jobs.run("whole", **settings | {"checkpoint_minutes": 10})
    assert jobs.run_until(signal.SIGKILL, "killed", **settings).returncode == -signal.SIGKILL
    resumed = jobs.run("resumed", **settings | {"checkpoint_minutes": 10})
    assert 0 < resumed.resumed_at < resumed.steps
    assert_same_training(resumed, jobs.logits("resumed"), (whole, jobs.logits("whole")))


@pytest.mark.skipif(RANKS < 2, reason="needs two devices")
def test_a_dead_rank_stops_the_training_and_one_process_resumes_it(jobs, alone):
    stopped = jobs.run_until(signal.SIGKILL, "two", processes=2, zero_stage=2, **LONG)
    assert "Training process 1 was ended by SIGKILL" in stopped.stderr
    resumed = jobs.run("one", epochs=LONG["epochs"])
    assert 0 < resumed.resumed_at < resumed.steps
    assert_same_training(resumed, jobs.logits("one"), alone)


def test_sigterm_saves_and_several_ranks_resume(jobs, alone):
    stopped = jobs.run_until(signal.SIGTERM, "one", epochs=LONG["epochs"])
    assert "The same command resumes it" in stopped.stderr
    assert open_workspace().exists(CHECKPOINT)
    resumed = jobs.torchrun("two", epochs=LONG["epochs"], zero_stage=3)
    assert 0 < resumed.resumed_at < resumed.steps
    assert_same_training(resumed, jobs.logits("two"), alone)


def test_a_classifier_trains_in_bf16_with_offload(jobs):
    jobs.start = tiny_bert(jobs.root / "bert")
    rows = [(text, kind) for pair in PAIRS for kind, text in enumerate(pair)]
    changes = {"precision": "bf16", "offload": True, "zero_stage": 3, "learning_rate": 3e-3}
    settings = RouterSettings(**SETTINGS | changes | {"epochs": 15, "keep": "best"})
    fitted = jobs.torchrun("zero", objective=Classify(settings=settings, classes=3), rows=rows)
    assert fitted.after["score"] == 1
    assert fitted.after["loss"] < fitted.before["loss"] / 2
