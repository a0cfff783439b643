import os

import pytest

from radsum.inference.backends import runtime

PERIOD = {"cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("files", "threads", "cores"),
    [
        ({}, "", 64),
        ({"cpu.max": "max 100000\n"}, "", 64),
        ({"cpu.max": "150000 100000\n"}, "", 2),
        ({"cpu.max": "10000 100000\n"}, "", 1),
        ({"cpu.max": "9900000 100000\n"}, "", 64),
        ({"cpu.max": "150000 100000\n"}, "5", 5),
        ({"cpu/cpu.cfs_quota_us": "-1\n"} | PERIOD, "", 64),
        ({"cpu/cpu.cfs_quota_us": "400000\n"} | PERIOD, "", 4),
    ],
)
def test_cores_follow_a_containers_cpu_quota(tmp_path, monkeypatch, files, threads, cores):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(runtime, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert runtime.cores() == cores
