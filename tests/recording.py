"""Puts drafts into the record without a model."""

from radsum.data.dataset import ControlGroup
from radsum.data.holdout import is_control
from radsum.monitoring.recorder import Recorder


def in_control(report):
    return is_control(report, dict(ControlGroup()))


def record(store, drafts, version=1, *, control=False, shadow=False, days=365):
    """`drafts` are pairs of a report and its draft."""
    recorder = Recorder(store, days)
    for report, text in drafts:
        row = {"impression": text, "source": "chest", "control": control, "model_version": version}
        recorder.add(report, row, shadow=shadow)
    recorder.flush()
    return recorder
