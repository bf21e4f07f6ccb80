"""The count of cores."""

import os
from unittest.mock import mock_open

from loky.backend import context

from ipdsim.core.cores import available_cores


def test_a_containers_quota_limits_the_cores(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "cpu_count", lambda: 32)
        patch.setattr(os, "sched_getaffinity", lambda _: set(range(32)), raising=False)
        patch.setattr(os.path, "exists", lambda path: path == "/sys/fs/cgroup/cpu.max")
        patch.setattr(context, "open", mock_open(read_data="300000 100000"), raising=False)
        cores = available_cores()
    assert cores == 3
